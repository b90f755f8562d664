"""The largest inputs that are accepted."""

from dataclasses import dataclass

from sas_openml._core.errors import InputError

MAX_ROWS = 20_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 1_000_000_000
MAX_BYTES = 10_000_000_000
MAX_WORKBOOK_BYTES = 1_000_000_000
"""What a workbook may unpack to, however large it is. So much takes minutes to read."""
MAX_DEPTH = 100
"""How deep the objects and lists on a line of JSON may be nested."""
MAX_GROWTH = 200
"""How many times its own size a file may unpack to. Real tables mostly stay under 30."""
FREE_BYTES = 250_000_000
"""Any file may unpack to this much, however small it is."""
CELL_BYTES = 8
"""What a cell takes in memory, apart from its text."""
CHUNK_CELLS = 500_000
"""About how many cells are read at a time."""


def check_size(rows: int = 0, columns: int = 0, n_bytes: int = 0) -> None:
    """Refuse a table that is past one of the limits."""
    for unit, found, limit in (
        ("bytes", n_bytes, MAX_BYTES),
        ("columns", columns, MAX_COLUMNS),
        ("rows", rows, MAX_ROWS),
        ("cells", rows * columns, MAX_CELLS),
    ):
        if found > limit:
            raise InputError(f"it has more than the limit of {limit:,} {unit}.")


@dataclass(frozen=True)
class Allowance:
    """How much a file may unpack to. Without this, a small file could fill the memory."""

    file_bytes: int
    advice: str = "If it is meant to be so large, save it as plain CSV."
    """What to do with a file that is meant to be so large."""

    @property
    def limit(self) -> int:
        return max(FREE_BYTES, MAX_GROWTH * self.file_bytes)

    def check(self, n_bytes: int) -> None:
        """Refuse the file if it has unpacked to so many bytes."""
        if n_bytes > self.limit:
            raise InputError(
                f"it unpacks to more than {self.limit:,} bytes, which is the limit for a file of "
                f"{self.file_bytes:,} bytes. {self.advice}".strip()
            )
        check_size(n_bytes=n_bytes)
