"""Hashes and seeds that depend on names alone, never on order or worker count."""

import hashlib
import json
from typing import Any

import numpy as np
from numpy.typing import NDArray


def digest(*parts: object) -> str:
    """Return a stable hash of JSON-like values."""
    text = json.dumps(parts, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def hash_array(array: NDArray[Any]) -> str:
    """Return a hash of an array's type, shape and values. All NaNs count as one."""
    if array.dtype.kind == "f":
        array = np.where(np.isnan(array), np.nan, array)
    content = hashlib.sha256(np.ascontiguousarray(array).data).hexdigest()
    return digest(array.dtype.str, array.shape, content)


def derive_seed(*names: object) -> int:
    """Return a seed that every library here accepts (below 2**31)."""
    return int(digest(*names), 16) % 2**31
