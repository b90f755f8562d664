"""The largest inputs that are accepted."""

from sas_openml._core.errors import InputError

MAX_ROWS = 20_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 1_000_000_000
MAX_BYTES = 10_000_000_000
CHUNK_CELLS = 500_000
"""About how many cells are read at a time."""


def check_size(rows: int = 0, columns: int = 0, n_bytes: int = 0) -> None:
    for unit, found, limit in (
        ("bytes", n_bytes, MAX_BYTES),
        ("columns", columns, MAX_COLUMNS),
        ("rows", rows, MAX_ROWS),
        ("cells", rows * columns, MAX_CELLS),
    ):
        if found > limit:
            raise InputError(f"it has more than the limit of {limit:,} {unit}.")
