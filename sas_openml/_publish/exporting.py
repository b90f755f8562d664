"""The `export` command: write a run as frozen matrices, or in another tool's format."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from sas_openml._core.errors import InputError, did_you_mean
from sas_openml._core.files import has_output, replacing_output
from sas_openml._core.text import slug
from sas_openml._publish.amlb_export import unlisted_amlb, write_amlb
from sas_openml._publish.aslib_export import unlisted_aslib, write_aslib
from sas_openml._store import RunFolder


def _write_matrices(run: RunFolder, to: Path) -> None:
    for name, record in run.manifest.datasets.items():
        if any(fold.scenario for fold in record.folds):
            run.matrix(name).save(to / slug(name))


def _unlisted_matrices(run: RunFolder, to: Path) -> Iterator[Path]:
    """Yield the files of the matrices that an earlier release exported from this run."""
    is_own_folder = to.resolve().is_relative_to(run.directory.resolve() / "export")
    own_names = {slug(name) for name in run.manifest.datasets}
    for path in to.glob("*/matrix.json"):
        # Outside the run folder, a matrix of another dataset may be anyone's.
        is_exported = is_own_folder or path.parent.name in own_names
        if is_exported and b'"checksum"' in path.read_bytes():
            yield path
            yield path.with_name("rows.parquet")
            yield path.with_name("labels.parquet")


@dataclass(frozen=True)
class _Format:
    write: Callable[[RunFolder, Path], None]
    unlisted_files: Callable[[RunFolder, Path], Iterator[Path]]
    """Finds the files of an export by a release that kept no list of what it wrote."""


_FORMATS = {
    "aslib": _Format(write_aslib, unlisted_aslib),
    "amlb": _Format(write_amlb, unlisted_amlb),
    "matrix": _Format(_write_matrices, _unlisted_matrices),
}


def export(directory: str | Path, format: str, to: Path | None = None) -> Path:
    """Write the finished folds, by default to `export/FORMAT` in the run folder.

    They replace an earlier export in that folder, and no other file. Return the folder.
    """
    name = format.lower()
    if name not in _FORMATS:
        raise InputError(f"unknown format {name!r}. {did_you_mean(name, _FORMATS)}")
    run = RunFolder(directory)
    folds = [fold for record in run.manifest.datasets.values() for fold in record.folds]
    if not any(fold.scenario for fold in folds):
        raise InputError(f"no fold in {directory} has finished, so there is nothing to export.")
    to = run.directory / "export" / name if to is None else Path(to).expanduser()
    if (to / "run.json").exists():
        raise InputError(f"{to} is a run folder. Export to another.")

    kind = f"{name}-export"
    earlier_files = () if has_output(to, kind) else _FORMATS[name].unlisted_files(run, to)
    with replacing_output(to, kind, earlier_files) as scratch:
        _FORMATS[name].write(run, scratch)
    return to
