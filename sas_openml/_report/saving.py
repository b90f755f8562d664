"""Put a report's files in a folder that may also hold a user's own."""

from collections.abc import Mapping
from pathlib import Path

from sas_openml._core.files import replacing_output


def save(files: Mapping[str, bytes], folder: Path, is_ours: bool) -> None:
    """Write `files`, and remove those that only an earlier report in `folder` had."""
    ours = list(files) if is_ours else []
    if (listing := folder / ".report-files").is_file():  # as reports without hashes wrote it
        ours += [listing.name, *listing.read_text("utf-8", "replace").splitlines()]
    with replacing_output(folder, "report", [folder / name for name in ours]) as scratch:
        for name, contents in files.items():
            (scratch / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch / name).write_bytes(contents)
