"""Random numbers that the seed and the data decide, and never the batch or the order of rows."""

import hashlib

import numpy as np

from sas_openml._core.arrays import Floats


def draw_seed(source: np.random.Generator | int | None) -> int:
    """Return a seed that every library accepts, drawn from a generator or a `random_state`."""
    return int(np.random.default_rng(source).integers(2**31))


def row_hashes(X: Floats, n_bytes: int, key: bytes = b"") -> bytes:
    """Return `n_bytes` for each row, one after another, that follow from its values and `key`."""
    # Zero and NaN each have several bit patterns. Adding 0 turns -0 into 0.
    rows = np.where(np.isnan(X), np.nan, X.astype(np.float64) + 0.0)
    return b"".join(hashlib.shake_128(key + row.tobytes()).digest(n_bytes) for row in rows)
