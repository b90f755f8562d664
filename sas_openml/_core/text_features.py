"""From free text to a few dozen numbers, which any learner or selector can take.

Stored models hold these classes, and `_ngrams` and `_layout_ngrams`, by name.
"""

import math
import re
import unicodedata
import zlib
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.errors import InputError
from sas_openml._core.pretrained import embed, embeddings_id

PROBE_TEXTS = ("What is 17 times 23?", "Please write the answer in a few words.\n(A) Yes\n(B) No")
"""Made up. While they are encoded as they were when a model was fitted, it still works."""
_ROUNDING = 1e-4
"""By how much two processors may differ in a coordinate of an embedding of length 1."""
_STYLE = ("lines", "first line", "word length", "digits", "capitals", "signs", "variety")
_TOPICS = 48  # the features that say what a text is about
_LAYOUTS = 16  # those that say how it is laid out
_FITTED_ROWS = 10_000
"""The axes are learnt from at most this many texts, which bounds the time of a fit."""
_CHUNK_ROWS = 2000
"""The n-grams of this many texts are in memory at a time."""
_FEWEST_HOLDERS = 5
"""The hash of a rarer n-gram would confirm a guess at what one text said."""
_PULL = 1.3
"""At this, training texts are as widely spread as new ones, on three logs of prompts."""
_END = 500
"""Of a long text, n-grams are taken from this many characters at each end, or from more."""
_MOST_HIDDEN = 0.1
"""The share of texts that may differ from another only between their ends."""
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)
"""2**64 over the golden ratio, as in Fibonacci hashing. The top bits of a product are the hash."""
_BITS = 24  # of an n-gram's hash
_TOKEN = re.compile(r"\w+|[^\w\s]")
_SIGN = re.compile(r"[^\w\s]")
_CLASSES = np.arange(129, dtype=np.uint64)
"""For each ASCII character, the one that stands for it in a layout. The last is for all others."""
_CLASSES[ord("a") : ord("z") + 1] = ord("a")
_CLASSES[ord("A") : ord("Z") + 1] = ord("A")
_CLASSES[ord("0") : ord("9") + 1] = ord("0")

Symbols = NDArray[np.uint64]
"""A text as a sequence of numbers: its characters' code points, or its words' hashes."""
NgramsOf = Callable[[str], Ints]


class TextFeatures:
    """A text's length and style, its topic, and its layout. It keeps no text."""

    names = (
        "length",
        *_STYLE,
        *(f"topic {n + 1}" for n in range(_TOPICS)),
        *(f"layout {n + 1}" for n in range(_LAYOUTS)),
    )

    def __init__(self, texts: Sequence[str], encoder: str | None = None) -> None:
        sample = _sample([_tidy(text) for text in texts])
        self.layouts = _Ngrams(sample, _layout_ngrams, _LAYOUTS, most=2**12)
        self.topics: _Embeddings | _Ngrams
        if encoder:
            self.topics = _Embeddings(sample, encoder)
        else:
            ngrams = partial(_ngrams, end=_telling_end(sample))
            self.topics = _Ngrams(sample, ngrams, _TOPICS, most=2**15)

    def __call__(self, texts: Sequence[str], are_training: bool = False) -> Floats:
        """Return a row for each text, which does not depend on the others. No text is a gap.

        With `are_training`, they are those it was fitted on, and are made to look like new ones.
        """
        texts = [_tidy(text) for text in texts]
        style = np.reshape([_style(text) for text in texts], (len(texts), 1 + len(_STYLE)))
        topics = self.topics(texts)
        if are_training and isinstance(self.topics, _Ngrams):
            fitted_on = set(_sample(texts))
            is_seen = [text in fitted_on for text in texts]
            topics[is_seen] = _unit_length(topics[is_seen] * self.topics.shrinkage)
        features = np.hstack([style, topics, self.layouts(texts)])
        is_empty = [not text for text in texts]
        features[is_empty] = np.nan
        return features

    def recorded_seconds(self, texts: Sequence[str]) -> float:
        """Return what a pretrained model took for these texts, whenever it encoded them."""
        if isinstance(self.topics, _Ngrams):
            return 0.0
        _, seconds = self.topics.embedded([_tidy(text) for text in texts])
        return seconds


class _Ngrams:
    """Latent semantic analysis: TF-IDF of the `most` common hashed n-grams, on `size` axes."""

    def __init__(self, texts: list[str], ngrams: NgramsOf, size: int, most: int) -> None:
        self.ngrams = ngrams
        counted = _counted(texts, ngrams)
        hashes, n_holders = np.unique(counted.indices, return_counts=True)
        n_kept = min(most, (n_holders >= _FEWEST_HOLDERS).sum())
        commonest = np.argsort(-n_holders, stable=True)[:n_kept]
        kept = np.sort(commonest)
        inverse_frequencies = np.log(len(texts) / n_holders[kept]) + 1
        # The last column takes all that are unknown, and weighs nothing.
        self.hashes = np.append(hashes[kept], 2**_BITS)
        self.weights = np.append(inverse_frequencies, 0)

        weighted = self._weighted(counted)
        self.axes = _axes(weighted, size)
        # A text pulls each axis towards itself, so it lies further out on it than new texts do.
        squares = np.square(weighted @ self.axes).sum(axis=0)
        unexplained = 1 - squares.sum() / max(1, len(texts))
        self.shrinkage = (1 - _PULL * unexplained / squares.clip(1)).clip(0.25, 1)

    def __call__(self, texts: list[str]) -> Floats:
        parts = [self.axes[:0]]  # so that no texts give no rows
        for start in range(0, len(texts), _CHUNK_ROWS):
            counted = _counted(texts[start : start + _CHUNK_ROWS], self.ngrams)
            parts.append(self._weighted(counted) @ self.axes)
        return _unit_length(np.vstack(parts))

    def _weighted(self, counted: csr_array) -> csr_array:
        """Return the TF-IDF of the known n-grams, with each row scaled to a length of 1."""
        columns = self.hashes.searchsorted(counted.indices)
        is_unknown = self.hashes[columns] != counted.indices
        columns[is_unknown] = len(self.hashes) - 1
        values = (1 + np.log(counted.data)) * self.weights[columns]
        row_starts = counted.indptr[:-1]
        lengths = np.sqrt(np.add.reduceat(values**2, row_starts)).clip(1)
        scaled = values / lengths.repeat(np.diff(counted.indptr))
        shape = (len(lengths), len(self.hashes))
        return csr_array((scaled.astype(np.float32), columns, counted.indptr), shape)


class _Embeddings:
    """A pretrained model's embeddings, on their first axes."""

    def __init__(self, texts: list[str], encoder: str) -> None:
        self.encoder = encoder
        self.is_whole = True
        self.identity: str | None = embeddings_id(encoder)
        self.probed: Floats | None = embed(list(PROBE_TEXTS), encoder)[0]
        vectors, _ = embed(texts, encoder)
        self.axes = _axes(vectors, _TOPICS)

    def __call__(self, texts: list[str]) -> Floats:
        vectors, _ = self.embedded(texts)
        vectors = vectors.reshape(len(texts), len(self.axes))  # which matters for no texts
        # Unlike `@`, this rounds a row alike whatever other rows come with it.
        return _unit_length(np.einsum("rc,ca->ra", vectors, self.axes))

    def embedded(self, texts: list[str]) -> tuple[Floats, float]:
        """Return the embeddings, and the seconds that computing them took."""
        self._check_encoder()
        return embed(texts, self.encoder, self.is_whole)

    def _check_encoder(self) -> None:
        """The axes mean nothing for another model. New files that embed alike are the same one."""
        identity = embeddings_id(self.encoder)
        if self.probed is None or identity == self.identity:
            return
        now, _ = embed(list(PROBE_TEXTS), self.encoder)
        if now.shape != self.probed.shape or np.abs(now - self.probed).max() > _ROUNDING:
            raise InputError(f"the encoder {self.encoder!r} has changed since the model was fitted")
        self.identity = identity


def _sample(texts: list[str]) -> list[str]:
    """Return the distinct texts that the axes are learnt from."""
    distinct = list(dict.fromkeys(texts))
    rows = np.random.default_rng(0).permutation(len(distinct))[:_FITTED_ROWS]
    return [distinct[row] for row in rows]


def _axes(matrix: Any, size: int) -> Floats:
    """Return `size` singular vectors as columns, which are 0 where the matrix has no more."""
    from sklearn.utils.extmath import randomized_svd

    with threadpool_limits(1):  # so that sums round alike on any number of cores
        _, singular_values, vectors = randomized_svd(matrix, size, n_iter=3, random_state=0)
    is_more_than_rounding = singular_values > 1e-4 * singular_values[0]
    vectors = vectors[is_more_than_rounding]
    axes = np.zeros((matrix.shape[1], size), np.float32)
    axes[:, : len(vectors)] = vectors.T
    return axes


def _unit_length(rows: Floats) -> Floats:
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return np.asarray(rows / lengths.clip(1e-9))


def _tidy(text: str) -> str:
    """Undo what differs between the systems and programs that may have saved one text."""
    text = text.replace("\r\n", "\n")
    return unicodedata.normalize("NFKC", text).strip(" \t\r\n\0")


def _ends(text: str, end: int = _END) -> str:
    """Return `end` characters from each end, between marks for where the text starts and stops."""
    if len(text) > 2 * end:
        text = text[:end] + text[-end:]
    return f"\2{text}\3"


def _telling_end(distinct: list[str]) -> int:
    """Return how much of each end it takes to get past a template that surrounds the texts."""
    end = _END
    while len({_ends(text, end) for text in distinct}) < (1 - _MOST_HIDDEN) * len(distinct):
        end *= 2
    return end


def _style(text: str) -> list[float]:
    """Return a text's length, and then what `_STYLE` names."""
    words = text.split()
    first_line, _, _ = text.partition("\n")
    ends = _ends(text)
    n_digits = sum(map(str.isdigit, ends))
    n_capitals = sum(map(str.isupper, ends))
    n_signs = len(_SIGN.findall(ends))
    return [
        math.log1p(len(text)),
        math.log1p(text.count("\n")),
        math.log1p(len(first_line)),
        min(len(text) / (len(words) + 1), 20),  # a text without spaces would be one long word
        math.sqrt(n_digits / len(ends)),
        math.sqrt(n_capitals / len(ends)),
        math.sqrt(n_signs / len(ends)),
        len(set(words)) / (len(words) + 1),
    ]


def _ngrams(text: str, end: int = _END) -> Ints:
    """Return the hash of every run of one to four characters, and of one or two words."""
    text = _ends(text.lower(), end)
    # The offset keeps a word's number apart from any character's.
    words = [zlib.crc32(word.encode(errors="replace")) + 2**32 for word in _TOKEN.findall(text)]
    of_characters = _hashed(_code_points(text), longest=4)
    of_words = _hashed(np.array(words, np.uint64), longest=2)
    return np.append(of_characters, of_words)


def _layout_ngrams(text: str) -> Ints:
    """Return the hashed n-grams of a text's layout, in which "Is 42?" reads "Aa 0?"."""
    code_points = _code_points(_ends(text))
    classes = _CLASSES[code_points.clip(max=len(_CLASSES) - 1)]
    starts_a_run = np.append(True, classes[1:] != classes[:-1])
    return _hashed(classes[starts_a_run], longest=4)


def _code_points(text: str) -> Symbols:
    return np.frombuffer(text.encode("utf-32-le", "replace"), "<u4").astype(np.uint64)


def _hashed(symbols: Symbols, longest: int) -> Ints:
    """Return the hash of every run of up to `longest` symbols. Each extends the one before it."""
    by_length = [symbols * _SCRAMBLE]
    for length in range(1, longest):
        shorter = by_length[-1]
        mixed = shorter ^ (shorter >> 29)  # a product carries bits only upwards
        by_length.append((mixed[:-1] + symbols[length:]) * _SCRAMBLE)
    top_bits = np.concatenate(by_length) >> (64 - _BITS)
    return top_bits.astype(np.int32)


def _counted(texts: list[str], ngrams: NgramsOf) -> csr_array:
    """Return texts x hashes: how often each text has each n-gram."""
    by_text = [np.unique(ngrams(text), return_counts=True) for text in texts]
    hashes, counts = zip(*by_text, strict=True)
    values = np.concatenate(counts, dtype=np.float32)
    columns = np.concatenate(hashes)
    row_starts = np.cumsum([0, *map(len, hashes)])
    return csr_array((values, columns, row_starts), (len(texts), 2**_BITS))
