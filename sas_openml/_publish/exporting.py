"""Write a run as frozen matrices, or in a neighbouring tool's format."""

from collections.abc import Iterator
from pathlib import Path

from sas_openml._core.errors import InputError, did_you_mean
from sas_openml._core.files import has_output, replacing_output
from sas_openml._core.text import slug
from sas_openml._publish.amlb import unlisted_amlb, write_amlb
from sas_openml._publish.aslib import unlisted_aslib, write_aslib
from sas_openml._store import RunFolder


def _write_matrices(run: RunFolder, to: Path) -> None:
    for name, record in run.manifest.datasets.items():
        if any(fold.scenario for fold in record.folds):
            run.matrix(name).save(to / slug(name))


def _unlisted_matrices(run: RunFolder, to: Path) -> Iterator[Path]:
    """Outside the run folder, a matrix of another dataset may be anyone's."""
    is_own_folder = to.resolve().is_relative_to(run.directory.resolve() / "export")
    for path in to.glob("*/matrix.json"):
        is_exported = is_own_folder or path.parent.name in map(slug, run.manifest.datasets)
        if is_exported and b'"checksum"' in path.read_bytes():
            yield from (path, path.with_name("rows.parquet"), path.with_name("labels.parquet"))


_FORMATS = {
    "aslib": (write_aslib, unlisted_aslib),
    "amlb": (write_amlb, unlisted_amlb),
    "matrix": (_write_matrices, _unlisted_matrices),
}
"""How to write each, and how to tell the files of an export from before they were listed."""


def export(directory: str | Path, format: str, to: Path | None = None) -> Path:
    """Write the finished folds, by default to `export/FORMAT` in the run folder."""
    if (format := format.lower()) not in _FORMATS:
        raise InputError(f"unknown format {format!r}. {did_you_mean(format, _FORMATS)}")
    run, kind, (write, unlisted) = RunFolder(directory), f"{format}-export", _FORMATS[format]
    if not any(fold.scenario for data in run.manifest.datasets.values() for fold in data.folds):
        raise InputError(f"no fold in {directory} has finished, so there is nothing to export.")
    to = run.directory / "export" / format if to is None else Path(to).expanduser()
    if (to / "run.json").exists():
        raise InputError(f"{to} is a run folder. Export to another.")
    with replacing_output(to, kind, () if has_output(to, kind) else unlisted(run, to)) as scratch:
        write(run, scratch)
    return to
