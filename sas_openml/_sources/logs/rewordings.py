"""Find the prompts that are one question in other words: a prefix, a suffix, case or spacing.

A prompt's *core* is what is left without a beginning and an end that many other prompts have too,
such as "Question:" or a long preamble. Two prompts are rewordings if one holds the other's core.
Prompts that only share a preamble have different cores.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Ints

_TOKEN = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]|\w+|\S")  # some scripts have no spaces
_COMMON = 8
"""A beginning or an end is common if this many prompts have it."""
_SHORTEST_CORE = 3
"""In tokens. A shorter text is found within other prompts by chance."""
_WIDTHS = (3, 5, 20)
"""A core is looked for by this many of its first tokens. A shorter one must match whole."""
_MOST_WORDINGS = 100  # of one question; what more prompts share is a template
_CHUNK = 2000
"""This many texts are searched at a time, which bounds the memory."""
_BASE = np.uint64(0x9E3779B97F4A7C15)
"""The base of a polynomial hash. Any large odd number serves, and this is 2**64 / golden ratio."""


def group_rewordings(prompts: Sequence[str]) -> Ints:
    """Return a number for each prompt, which its rewordings share."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    tokenised = np.array([_tokens(text) for text in prompts], object)
    wording, distinct = pd.factorize(tokenised)
    texts: list[Ints] = [np.frombuffer(text, np.uint64) for text in distinct]
    # What more prompts than this have in common is a template, and not a question.
    most = min(_MOST_WORDINGS, max(len(texts) // 8, 4))
    pairs = list(_holders(texts, _cores(texts), most))
    owners, holders = np.array(pairs, np.int64).reshape(-1, 2).T
    links = coo_array((np.ones(len(pairs)), (owners, holders)), shape=(len(texts), len(texts)))
    _, groups = connected_components(links, directed=False)
    is_template = np.bincount(groups)[groups] > most
    groups[is_template] = len(texts) + np.flatnonzero(is_template)  # each is then on its own
    return np.asarray(groups[wording])


def _tokens(text: str) -> bytes:
    """Return a hash of each word and sign. Only their equality counts, so any hash serves."""
    tokens = _TOKEN.findall(unicodedata.normalize("NFKC", text).casefold())
    return np.fromiter(map(hash, tokens), np.int64, len(tokens)).tobytes()


def _cores(texts: list[Ints]) -> list[Ints]:
    """Return each text without its common beginning and end.

    Where too little would be left, only what still more texts have in common is cut off.
    """
    lengths = np.array([len(text) for text in texts])
    beginnings = _SharedStarts(texts)
    endings = _SharedStarts([text[::-1] for text in texts])
    starts = np.zeros_like(lengths)
    ends = lengths.copy()
    is_open = np.ones(len(texts), bool)
    count = _COMMON
    while count <= len(texts) and is_open.any():
        start = beginnings.lengths(count)
        end = lengths - endings.lengths(count)
        fits = is_open & (end - start >= _SHORTEST_CORE)
        starts[fits] = start[fits]
        ends[fits] = end[fits]
        is_open &= ~fits
        count += count // 4
    return [text[start:end] for text, start, end in zip(texts, starts, ends, strict=True)]


class _SharedStarts:
    """Finds the beginnings that texts share. Once sorted, such texts are neighbours."""

    def __init__(self, texts: list[Ints]) -> None:
        self.order = sorted(range(len(texts)), key=lambda at: texts[at].tobytes())
        shared = [_shared_length(texts[a], texts[b]) for a, b in pairwise(self.order)]
        self.with_next = pd.Series([*shared, 0])

    def lengths(self, count: int) -> Ints:
        """Return how many of each text's first tokens `count` texts have in common."""
        # Entry i covers the texts from i - count + 2 to i + 1, so a text is in `count` entries.
        in_window = self.with_next.rolling(count - 1).min().fillna(0)
        longest = in_window[::-1].rolling(count - 1, min_periods=1).max()[::-1]
        longest = np.maximum(longest, in_window.shift(1, fill_value=0))
        lengths = np.empty(len(self.order), int)
        lengths[self.order] = longest
        return lengths


def _shared_length(one: Ints, other: Ints) -> int:
    length = min(len(one), len(other))
    differences = np.flatnonzero(one[:length] != other[:length])
    return int(differences[0]) if len(differences) else length


def _holders(texts: list[Ints], cores: list[Ints], most: int) -> Iterator[tuple[int, int]]:
    """Yield the position of each core with that of each other text that holds it."""
    by_width = defaultdict(list)
    for at, core in enumerate(cores):
        if len(core) >= _WIDTHS[0]:
            widest = max(width for width in _WIDTHS if width <= len(core))
            by_width[widest].append(at)
    for width, owners in by_width.items():
        # Only a text that has a core's first tokens somewhere is searched for the whole core.
        firsts = np.concatenate([cores[at][:width] for at in owners])
        starts = _run_hashes(firsts, width)[::width]
        candidates = _texts_with(texts, starts, width)
        for owner, start in zip(owners, starts.tolist(), strict=True):
            if 1 < len(candidates[start]) <= 10 * most:
                wanted = cores[owner].tobytes()
                found = [at for at in candidates[start] if wanted in texts[at].tobytes()]
                if len(found) <= most:
                    yield from ((owner, at) for at in found)


def _texts_with(texts: list[Ints], wanted: Ints, width: int) -> dict[int, list[int]]:
    """Return the positions of the texts in which each of the wanted runs of tokens occurs."""
    index = pd.Index(pd.unique(wanted))
    found = defaultdict(list)
    for first in range(0, len(texts), _CHUNK):
        chunk = texts[first : first + _CHUNK]
        hashes = _run_hashes(np.concatenate(chunk), width)
        owners = first + np.repeat(np.arange(len(chunk)), [len(text) for text in chunk])
        hits = np.flatnonzero(index.get_indexer(hashes) >= 0)
        for run, owner in set(zip(hashes[hits].tolist(), owners[hits].tolist(), strict=True)):
            found[run].append(owner)
    return found


def _run_hashes(tokens: Ints, width: int) -> Ints:
    """Hash each run of `width` tokens."""
    n_runs = max(len(tokens) - width + 1, 0)
    hashes = np.zeros(n_runs, np.uint64)
    for offset in range(width):
        hashes = hashes * _BASE + tokens[offset : offset + n_runs]
    return hashes
