"""Hashes and seeds that depend on names alone, never on order or worker count."""

import hashlib
import json


def digest(*parts: object) -> str:
    """Return a stable hash of JSON-like values."""
    text = json.dumps(parts, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def derive_seed(*names: object) -> int:
    """Return a seed that every library here accepts (below 2**31)."""
    return int(digest(*names), 16) % 2**31
