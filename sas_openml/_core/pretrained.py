"""Embeddings from a sentence-transformers model, each computed once and kept with its time.

Everything here goes by what the model's files hold, never by its name alone.
"""

import hashlib
import os
import re
import sqlite3
import time
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from functools import cache, lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from sas_openml._core.arrays import Floats
from sas_openml._core.errors import InputError, describe
from sas_openml._core.files import cache_root, sha256
from sas_openml._core.seeds import digest

_CHUNK_ROWS = 4096
"""Embeddings are kept after so many texts, so that a command that is stopped loses few."""
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[\u3002\uff01\uff1f])|\s*\n\s*")
_NO_EXTRA = "--encoder needs an extra: pip install 'sas-openml[encoder]'."


def encoder_id(encoder: str) -> str:
    """Return the revision of a model from the hub, or a hash of a folder's files."""
    folder = Path(encoder)
    if not folder.is_dir():
        return _snapshot(encoder).name
    states = []
    for path in sorted(folder.rglob("*")):
        is_hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if path.is_file() and not is_hidden and path.suffix != ".md":
            # Unlike the time of modification, no copy or archive carries the time of change along.
            state = path.stat()
            states.append((path, state.st_size, state.st_mtime_ns, state.st_ctime_ns))
    return _contents(folder, tuple(states))


def embeddings_id(encoder: str) -> str:
    """Return a hash of all that decides the embeddings: the model, and the code that runs it."""
    return digest(encoder_id(encoder), _library_versions())


def embed(texts: list[str], encoder: str, is_whole: bool = True) -> tuple[Floats, float]:
    """Return the embeddings, and the seconds that computing them took, now or earlier.

    Without `is_whole`, a text is cut off at the model's limit, as models of format 2 expect.
    """
    identity = embeddings_id(encoder)
    if len(texts) == 1:  # a router's prompts are not written to disk
        return _computed(texts, encoder, identity, is_whole)
    path = cache_root() / "embeddings" / f"{digest(identity, is_whole)}.sqlite"
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path, timeout=600, isolation_level="IMMEDIATE")) as database:
        database.execute("CREATE TABLE IF NOT EXISTS texts (key PRIMARY KEY, vector, seconds)")
        new = [text for text in dict.fromkeys(texts) if not _look_up(database, text)]
        for start in range(0, len(new), _CHUNK_ROWS):
            chunk = new[start : start + _CHUNK_ROWS]
            vectors, seconds = _computed(chunk, encoder, identity, is_whole)
            _insert(database, chunk, vectors, seconds)
        found = [_look_up(database, text) for text in texts]
    vectors = np.array([np.frombuffer(vector, np.float32) for vector, _ in found])
    return vectors, sum(seconds for _, seconds in found)


def _key(text: str) -> bytes:
    """The cache holds a hash of each text, and never the text."""
    return hashlib.sha256(text.encode(errors="replace")).digest()


def _look_up(database: sqlite3.Connection, text: str) -> Any:
    """Return a text's embedding as bytes and the seconds that it took, or None."""
    query = "SELECT vector, seconds FROM texts WHERE key = ?"
    return database.execute(query, [_key(text)]).fetchone()


def _insert(database: sqlite3.Connection, texts: list[str], vectors: Floats, total: float) -> None:
    """Keep embeddings that took `total` seconds. Another command may have added some meanwhile."""
    pairs = zip(texts, vectors, strict=True)
    rows = [(_key(text), vector.tobytes(), total / len(texts)) for text, vector in pairs]
    with database:
        database.executemany("INSERT OR IGNORE INTO texts VALUES (?, ?, ?)", rows)


def _computed(
    texts: list[str], encoder: str, identity: str, is_whole: bool
) -> tuple[Floats, float]:
    """Return embeddings of length 1, and the seconds that they would take one text at a time.

    A text that is too long for the model gets the mean of its sentences' embeddings. The sentences
    of a shared preamble then add the same to every text, and are encoded only once.
    """
    model = _model(encoder, identity)
    fits = cache(_fits_into(model))
    pieces_by_text = [_pieces(text, fits) if is_whole else [text] for text in texts]
    uses = Counter(piece for pieces in pieces_by_text for piece in pieces)

    clock = time.process_time if model.device.type == "cpu" else time.perf_counter
    start = clock()
    found = model.encode(list(uses), normalize_embeddings=True, show_progress_bar=len(uses) > 100)
    seconds = clock() - start

    vector_of = dict(zip(uses, found, strict=True))
    means = np.array(
        [np.mean([vector_of[piece] for piece in pieces], axis=0) for pieces in pieces_by_text]
    )
    vectors = means / np.linalg.norm(means, axis=1, keepdims=True).clip(1e-9)
    # A router gets one text at a time, and then has to encode every piece of it.
    encoded_length = sum(len(piece) + 1 for piece in uses)
    full_length = sum((len(piece) + 1) * count for piece, count in uses.items())
    return vectors.astype(np.float32), seconds * full_length / encoded_length


def _fits_into(model: Any) -> Callable[[str], bool]:
    """Return a test of whether the model reads a text whole. One that counts words always does."""
    tokenizer = getattr(model, "tokenizer", None)
    limit = model.max_seq_length
    if not limit or not hasattr(tokenizer, "model_max_length"):
        return lambda text: True
    return lambda text: len(model.tokenizer(text, verbose=False)["input_ids"]) <= limit


def _pieces(text: str, fits: Callable[[str], bool]) -> list[str]:
    """Cut a text that does not fit into sentences, and such a sentence into halves."""
    if len(text) < 2 or fits(text):
        return [text]
    parts = list(filter(None, _SENTENCE_END.split(text)))
    if len(parts) < 2:
        middle = len(text) // 2
        space = text.rfind(" ", middle // 2 + 1, middle)
        cut = middle if space < 0 else space
        parts = [text[:cut], text[cut:]]
    return [piece for part in parts for piece in _pieces(part, fits)]


@lru_cache(8)
def _contents(folder: Path, states: tuple[tuple[Path, int, int, int], ...]) -> str:
    """The files are read again only once one of their states has changed."""
    return digest([(path.relative_to(folder).as_posix(), sha256(path)) for path, *_ in states])


def _snapshot(name: str) -> Path:
    """Return the folder of the revision in the hub's cache. If there is none, download one."""
    if _cached_snapshot(name) is None:
        _loaded(name)
    folder = _cached_snapshot(name)
    if folder is None:
        raise InputError(f"the files of the encoder {name!r} cannot be found. Give its folder.")
    return folder


def _cached_snapshot(name: str) -> Path | None:
    try:
        from huggingface_hub import try_to_load_from_cache
    except ImportError:
        raise InputError(_NO_EXTRA) from None
    home = os.environ.get("SENTENCE_TRANSFORMERS_HOME")
    for repository in (name, f"sentence-transformers/{name}"):
        for file in ("modules.json", "config.json"):
            try:
                path = try_to_load_from_cache(repository, file, home)
            except ValueError:  # the hub allows no such name
                return None
            if isinstance(path, str):
                return Path(path).parent
    return None


@cache
def _library_versions() -> list[str]:
    try:
        return [version(name) for name in ("sentence-transformers", "transformers")]
    except ImportError:
        raise InputError(_NO_EXTRA) from None


@lru_cache(1)
def _model(encoder: str, identity: str) -> Any:
    """By its name alone, the hub would hand out a later revision than `identity` stands for."""
    return _loaded(encoder, None if Path(encoder).is_dir() else _snapshot(encoder).name)


def _loaded(encoder: str, revision: str | None = None) -> Any:
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError:
        raise InputError(_NO_EXTRA) from None
    try:
        return SentenceTransformer(encoder, revision=revision)  # on a GPU if there is one
    except Exception as error:
        raise InputError(
            f"the encoder {encoder!r} cannot be loaded ({describe(error)}). Give the name or the "
            "folder of a sentence-transformers model."
        ) from error
