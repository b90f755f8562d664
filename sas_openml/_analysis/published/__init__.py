"""Former homes of `benchmark` and `placing`."""
