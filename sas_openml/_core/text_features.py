"""From free text to a few dozen numbers, which any learner or selector can take."""

import math
import re
import unicodedata
import zlib
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from sas_openml._core.arrays import Floats
from sas_openml._core.errors import InputError
from sas_openml._core.pretrained import embed, embeddings_id

PROBE_TEXTS = ("What is 17 times 23?", "Please write the answer in a few words.\n(A) Yes\n(B) No")
"""Made up. While they are encoded as they were when a model was fitted, it still works."""
_ROUNDING = 1e-4
"""By how much two processors may differ in a coordinate of an embedding of length 1."""
_STYLE = ("lines", "first line", "word length", "digits", "capitals", "signs", "variety")
_TOPICS, _LAYOUTS = 48, 16
_FITTED_ROWS, _CHUNK_ROWS = 10_000, 2000
_FEWEST_HOLDERS = 5
"""The hash of a rarer n-gram would confirm a guess at what one text said."""
_PULL = 1.3
"""At this, training texts are as widely spread as new ones, on three logs of prompts."""
_END = 500
"""Of a long text, n-grams are taken from this many characters at each end, or from more."""
_MOST_HIDDEN = 0.1
"""The share of texts that may differ from another only between their ends."""
_SCRAMBLE, _BITS = np.uint64(0x9E3779B97F4A7C15), 24
_TOKEN, _SIGN = re.compile(r"\w+|[^\w\s]"), re.compile(r"[^\w\s]")
_CLASSES = np.arange(129, dtype=np.uint64)  # the last stands for all beyond ASCII
for _first, _last in ("az", "AZ", "09"):
    _CLASSES[ord(_first) : ord(_last) + 1] = ord(_first)


class TextFeatures:
    """A text's length and style, its topic, and its layout. It keeps no text."""

    names = (
        "length",
        *_STYLE,
        *(f"topic {n + 1}" for n in range(_TOPICS)),
        *(f"layout {n + 1}" for n in range(_LAYOUTS)),
    )

    def __init__(self, texts: Sequence[str], encoder: str | None = None) -> None:
        sample = _sample(list(map(_tidy, texts)))
        self.layouts = _Ngrams(sample, _layout_ngrams, _LAYOUTS, most=2**12)
        self.topics: _Embeddings | _Ngrams
        if encoder:
            self.topics = _Embeddings(sample, encoder)
        else:
            ngrams = partial(_ngrams, end=_telling_end(sample))
            self.topics = _Ngrams(sample, ngrams, _TOPICS, 2**15)

    def __call__(self, texts: Sequence[str], are_training: bool = False) -> Floats:
        """Return a row for each text, which does not depend on the others. No text is a gap.

        With `are_training`, they are those it was fitted on, and are made to look like new ones.
        """
        texts = list(map(_tidy, texts))
        style = np.reshape(list(map(_style, texts)), (len(texts), 1 + len(_STYLE)))
        topics = self.topics(texts)
        if are_training and isinstance(self.topics, _Ngrams):
            is_seen = list(map(set(_sample(texts)).__contains__, texts))
            topics[is_seen] = _unit_length(topics[is_seen] * self.topics.shrinkage)
        features = np.hstack([style, topics, self.layouts(texts)])
        features[[not text for text in texts]] = np.nan
        return features

    def recorded_seconds(self, texts: Sequence[str]) -> float:
        """Return what a pretrained model took for these texts, whenever it encoded them."""
        if isinstance(self.topics, _Ngrams):
            return 0.0
        return self.topics.embedded(list(map(_tidy, texts)))[1]


class _Ngrams:
    """Latent semantic analysis: TF-IDF of the commonest hashed n-grams, on its first axes."""

    def __init__(self, texts: list[str], ngrams: Callable[[str], Any], size: int, most: int):
        self.ngrams, counted = ngrams, _counted(texts, ngrams)
        hashes, holders = np.unique(counted.indices, return_counts=True)
        kept = np.argsort(-holders, stable=True)[: min(most, (holders >= _FEWEST_HOLDERS).sum())]
        # The last column takes all that are unknown, and weighs nothing.
        self.hashes = np.append(hashes[np.sort(kept)], 2**_BITS)
        self.weights = np.append(np.log(len(texts) / holders[np.sort(kept)]) + 1, 0)
        self.axes = _axes(weighted := self._weighted(counted), size)
        # A text pulls each axis towards itself, so it lies further out on it than new texts do.
        squares = np.square(weighted @ self.axes).sum(axis=0)
        unexplained = 1 - squares.sum() / max(1, len(texts))
        self.shrinkage = (1 - _PULL * unexplained / squares.clip(1)).clip(0.25, 1)

    def __call__(self, texts: list[str]) -> Floats:
        parts = (texts[at : at + _CHUNK_ROWS] for at in range(0, len(texts), _CHUNK_ROWS))
        rows = [self._weighted(_counted(part, self.ngrams)) @ self.axes for part in parts]
        return _unit_length(np.vstack([self.axes[:0], *rows]))

    def _weighted(self, counted: csr_array) -> csr_array:
        columns = self.hashes.searchsorted(counted.indices)
        columns[self.hashes[columns] != counted.indices] = len(self.hashes) - 1
        values = (1 + np.log(counted.data)) * self.weights[columns]
        lengths = np.sqrt(np.add.reduceat(values**2, counted.indptr[:-1])).clip(1)
        values = (values / lengths.repeat(np.diff(counted.indptr))).astype(np.float32)
        return csr_array((values, columns, counted.indptr), (len(lengths), len(self.hashes)))


class _Embeddings:
    """A pretrained model's embeddings, on their first axes."""

    def __init__(self, texts: list[str], encoder: str) -> None:
        self.encoder = encoder
        self.is_whole = True
        self.identity: str | None = embeddings_id(encoder)
        self.probed: Floats | None = embed(list(PROBE_TEXTS), encoder)[0]
        self.axes = _axes(embed(texts, encoder)[0], _TOPICS)

    def __call__(self, texts: list[str]) -> Floats:
        vectors = self.embedded(texts)[0].reshape(len(texts), len(self.axes))
        return _unit_length(np.einsum("rc,ca->ra", vectors, self.axes))

    def embedded(self, texts: list[str]) -> tuple[Floats, float]:
        self._check_encoder()
        return embed(texts, self.encoder, self.is_whole)

    def _check_encoder(self) -> None:
        """The axes mean nothing for another model. New files that embed alike are the same one."""
        identity = embeddings_id(self.encoder)
        if self.probed is None or identity == self.identity:
            return
        now = embed(list(PROBE_TEXTS), self.encoder)[0]
        if now.shape != self.probed.shape or np.abs(now - self.probed).max() > _ROUNDING:
            raise InputError(f"the encoder {self.encoder!r} has changed since the model was fitted")
        self.identity = identity


def _sample(texts: list[str]) -> list[str]:
    distinct = list(dict.fromkeys(texts))
    rows = np.random.default_rng(0).permutation(len(distinct))[:_FITTED_ROWS]
    return [distinct[row] for row in rows]


def _axes(matrix: Any, size: int) -> Floats:
    """Return `size` singular vectors as columns, which are 0 where the matrix has no more."""
    from sklearn.utils.extmath import randomized_svd

    axes = np.zeros((matrix.shape[1], size), np.float32)
    with threadpool_limits(1):  # so that sums round alike on any number of cores
        _, sizes, found = randomized_svd(matrix, size, n_iter=3, random_state=0)
    found = found[sizes > 1e-4 * sizes[0]]
    axes[:, : len(found)] = found.T
    return axes


def _unit_length(rows: Floats) -> Floats:
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-9))


def _tidy(text: str) -> str:
    return unicodedata.normalize("NFKC", text.replace("\r\n", "\n")).strip(" \t\r\n\0")


def _ends(text: str, end: int = _END) -> str:
    return f"\2{text}\3" if len(text) <= 2 * end else f"\2{text[:end]}{text[-end:]}\3"


def _telling_end(distinct: list[str]) -> int:
    """Return how much of each end it takes to get past a template that surrounds the texts."""
    end = _END
    while len({_ends(text, end) for text in distinct}) < (1 - _MOST_HIDDEN) * len(distinct):
        end *= 2
    return end


def _style(text: str) -> list[float]:
    ends, words = _ends(text), text.split()
    counts = sum(map(str.isdigit, ends)), sum(map(str.isupper, ends)), len(_SIGN.findall(ends))
    return [
        *map(math.log1p, (len(text), text.count("\n"), len(text.partition("\n")[0]))),
        min(len(text) / (len(words) + 1), 20),
        *(math.sqrt(count / len(ends)) for count in counts),
        len(set(words)) / (len(words) + 1),
    ]


def _ngrams(text: str, end: int = _END) -> Any:
    """One to four characters, and one or two words."""
    text = _ends(text.lower(), end)
    words = [zlib.crc32(word.encode(errors="replace")) + 2**32 for word in _TOKEN.findall(text)]
    return np.append(_hashed(_code_points(text), 4), _hashed(np.array(words, np.uint64), 2))


def _layout_ngrams(text: str) -> Any:
    """Of the text with each run of small letters, capitals or digits as one sign: "Aa 0?"."""
    signs = _CLASSES[_code_points(_ends(text)).clip(max=len(_CLASSES) - 1)]
    return _hashed(signs[np.append(True, signs[1:] != signs[:-1])], 4)


def _code_points(text: str) -> Any:
    return np.frombuffer(text.encode("utf-32-le", "replace"), "<u4").astype(np.uint64)


def _hashed(signs: Any, longest: int) -> Any:
    runs = [signs * _SCRAMBLE]
    for length in range(1, longest):
        runs.append(((runs[-1] ^ (runs[-1] >> 29))[:-1] + signs[length:]) * _SCRAMBLE)
    return (np.concatenate(runs) >> (64 - _BITS)).astype(np.int32)


def _counted(texts: list[str], ngrams: Callable[[str], Any]) -> csr_array:
    rows = (np.unique(ngrams(text), return_counts=True) for text in texts)
    hashes, counts = zip(*rows, strict=True)
    cells = np.concatenate(counts, dtype=np.float32), np.concatenate(hashes)
    return csr_array((*cells, np.cumsum([0, *map(len, hashes)])), (len(texts), 2**_BITS))
