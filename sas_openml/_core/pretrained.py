"""Embeddings from a sentence-transformers model, each computed once and kept with its time."""

import hashlib
import sqlite3
import time
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from sas_openml._core.arrays import Floats
from sas_openml._core.errors import InputError, describe
from sas_openml._core.files import cache_root
from sas_openml._core.seeds import digest

_CHUNK_ROWS = 4096


def encoder_id(encoder: str) -> str:
    """A model in a folder is another once a file there has changed."""
    files = sorted(path for path in Path(encoder).rglob("*") if path.is_file())
    return digest(encoder, [(str(f), f.stat().st_size, f.stat().st_mtime_ns) for f in files])


def embed(texts: list[str], encoder: str) -> tuple[Floats, float]:
    """Return the embeddings, and the seconds that computing them took, now or earlier."""
    if len(texts) == 1:  # a router's prompts are not written to disk
        return _computed(texts, encoder, encoder_id(encoder))
    path = cache_root() / "embeddings" / f"{(identity := encoder_id(encoder))}.sqlite"
    path.parent.mkdir(parents=True, exist_ok=True)
    keys = {text: hashlib.sha256(text.encode(errors="replace")).digest() for text in texts}
    with closing(sqlite3.connect(path, timeout=600, isolation_level="IMMEDIATE")) as cache:
        cache.execute("CREATE TABLE IF NOT EXISTS texts (key PRIMARY KEY, vector, seconds)")

        def stored(text: str) -> Any:
            return cache.execute("SELECT * FROM texts WHERE key = ?", [keys[text]]).fetchone()

        new = [text for text in keys if not stored(text)]
        for part in (new[at : at + _CHUNK_ROWS] for at in range(0, len(new), _CHUNK_ROWS)):
            vectors, seconds = _computed(part, encoder, identity)
            pairs = zip(part, vectors, strict=True)
            rows = [(keys[text], vector.tobytes(), seconds / len(part)) for text, vector in pairs]
            with cache:
                cache.executemany("INSERT OR IGNORE INTO texts VALUES (?, ?, ?)", rows)
        found = list(map(stored, texts))
    vectors = np.array([np.frombuffer(row[1], np.float32) for row in found])
    return vectors, sum(row[2] for row in found)


def _computed(texts: list[str], encoder: str, identity: str) -> tuple[Floats, float]:
    model = _model(encoder, identity)
    clock = time.process_time if model.device.type == "cpu" else time.perf_counter
    start = clock()
    vectors = model.encode(texts, normalize_embeddings=True, show_progress_bar=len(texts) > 100)
    return vectors.astype(np.float32), clock() - start


@lru_cache(1)
def _model(encoder: str, identity: str) -> Any:
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError:
        raise InputError("--encoder needs an extra: pip install 'sas-openml[encoder]'.") from None
    try:
        return SentenceTransformer(encoder)  # on a GPU if there is one
    except Exception as error:
        raise InputError(
            f"the encoder {encoder!r} cannot be loaded ({describe(error)}). Give the name or the "
            "folder of a sentence-transformers model."
        ) from error
