"""Read the size of LightGBM's trees, from which their time for a row is estimated."""

import re
from typing import Any


def leaf_counts(booster: Any) -> list[int]:
    """Return each tree's number of leaves. The text gives it sooner than `dump_model` does."""
    counts = re.findall(r"\nnum_leaves=(\d+)", booster.model_to_string())
    return [int(count) for count in counts]
