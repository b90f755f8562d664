"""Write a run as frozen matrices, or in a neighbouring tool's format."""

from pathlib import Path

from sas_openml._core.errors import InputError, describe, did_you_mean
from sas_openml._core.text import slug
from sas_openml._publish.amlb import write_amlb
from sas_openml._publish.aslib import write_aslib
from sas_openml._store import RunFolder


def _write_matrices(run: RunFolder, to: Path) -> None:
    for name, record in run.manifest.datasets.items():
        if any(fold.scenario for fold in record.folds):
            run.matrix(name).save(to / slug(name))


_WRITERS = {"aslib": write_aslib, "amlb": write_amlb, "matrix": _write_matrices}


def export(directory: str | Path, format: str, to: Path | None = None) -> Path:
    """Write the finished folds, by default to `export/FORMAT` in the run folder."""
    format = format.lower()
    if format not in _WRITERS:
        raise InputError(f"unknown format {format!r}. {did_you_mean(format, _WRITERS)}")
    run = RunFolder(directory)
    if not any(fold.scenario for data in run.manifest.datasets.values() for fold in data.folds):
        raise InputError(f"no fold in {directory} has finished, so there is nothing to export.")
    to = run.directory / "export" / format if to is None else Path(to)
    if (to / "run.json").exists():
        raise InputError(
            f"{to} is a run folder, whose files an export could replace. Pick another."
        )
    try:
        to.mkdir(parents=True, exist_ok=True)
        _WRITERS[format](run, to)
    except OSError as error:
        raise InputError(f"cannot write to {to} ({describe(error)}).") from None
    return to
