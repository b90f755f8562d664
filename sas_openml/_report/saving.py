"""Put a report's files in a folder that may also hold a user's own."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from sas_openml._core.errors import InputError
from sas_openml._core.files import replacing

_LEDGER = ".report-files"


def save(files: Mapping[str, bytes], folder: Path, is_ours: bool) -> None:
    """Write `files`, and remove those that only an earlier report in `folder` had."""
    try:
        ledger = folder / _LEDGER
        earlier = set(ledger.read_text("utf-8").splitlines()) if ledger.is_file() else set()
        for name in files:
            if not is_ours and name not in earlier and (folder / name).exists():
                raise InputError(
                    f"{folder / name} is not from an earlier report, and would be overwritten. "
                    "Give --to another folder."
                )
        for path in [*folder.glob("tables/**/*"), *folder.glob("figures/**/*")]:
            if path.relative_to(folder).as_posix() in earlier.difference(files):
                path.unlink()
                with suppress(OSError):  # it still holds other files
                    path.parent.rmdir()
        for name, contents in {_LEDGER: "\n".join(files).encode(), **files}.items():
            with replacing(folder / name) as scratch:
                scratch.write_bytes(contents)
    except OSError as error:
        raise InputError(f"cannot write the report to {folder}: {error.strerror}.") from None
