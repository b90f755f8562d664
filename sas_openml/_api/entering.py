"""`enter`: judge a user's methods on their matrices of the published suite."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sas_openml._analysis.benchmark import RERUN, SUITE, Benchmark
from sas_openml._analysis.placing import Placing, placing_of
from sas_openml._api.running import run
from sas_openml._config.entry import Entry
from sas_openml._config.experiment import Experiment
from sas_openml._core.errors import InputError
from sas_openml._core.files import replacing
from sas_openml._core.matrix import Matrix
from sas_openml._core.matrix.description import read_description
from sas_openml._core.text import slug, spreadsheet_safe
from sas_openml._sources.matrices.frozen import matrix_folders
from sas_openml._sources.tables.files import existing
from sas_openml._store import RunFolder

BASELINES = ("rf_regression", "knn", "stacking")
"""Quick ones: with a seed, without one, and a combiner."""
_MARK = ".entry"
"""An empty file that tells an entry's folder from an ordinary run's, even before it is done."""


def enter(
    matrices: str | Path,
    selectors: Any = (),
    *,
    loss: str = "absolute",
    out: str | Path | None = None,
    jobs: int | None = None,
    progress: bool = True,
) -> Placing:
    """Put your methods into the published table of the `r24` suite.

    Parameters
    ----------
    matrices : path
        Your run of `r24`, or its frozen matrices. Some of the tables are enough for a trial.
    selectors
        Names, import paths, classes or objects, as for `Experiment`. A published method is run
        again and checked. With none, only the baselines are.
    loss : "absolute" or "squared"
    out : path, default "runs/r24-entry-LOSS"
        The run folder. The same call resumes it, and computes only what has changed.
    jobs : int, default one per core
    progress : bool, default True
        Whether to show progress and warnings on standard error.

    Raises
    ------
    InputError
        If the matrices have other rows or learners than the suite's.
    """
    loss = loss.strip().lower()
    benchmark = Benchmark.load(loss)
    source = existing(Path(matrices).expanduser())
    out = Path(out or Path("runs", f"{SUITE}-entry-{loss}")).expanduser()
    _check_free(out, source)
    experiment = Experiment(
        selectors=_with_baselines(selectors, set(benchmark.results["method"])),
        loss=loss,
        n_seeds=benchmark.results["seed"].nunique(),
        control=None,
        out=out,
        jobs=jobs,
        report=False,
    )
    folders = _checked_matrices(source, benchmark, out)
    if not folders:
        raise InputError(f"{source} holds no matrix of the suite {SUITE}. {RERUN}")
    out.mkdir(parents=True, exist_ok=True)
    (out / _MARK).touch()
    (out / "placing.csv").unlink(missing_ok=True)  # an interrupted entry leaves no old table
    results = run(experiment.model_copy(update={"matrix": folders}), progress=progress)
    placing = placing_of(RunFolder(results.directory), benchmark)
    with replacing(results.directory / "placing.csv") as scratch:
        spreadsheet_safe(placing.table.reset_index()).to_csv(scratch, index=False)
    return placing


def _check_free(out: Path, source: Path) -> None:
    """Refuse a folder in which an entry would destroy anything but an earlier entry."""
    has_run = (out / "run.json").exists()
    has_placing = (out / "placing.csv").exists()
    is_entry = (out / _MARK).exists() or has_placing
    if out.resolve() == source.resolve() or (has_run and not is_entry):
        raise InputError(f"an entry in {out} would replace its results. Give another --out.")
    if has_placing and not has_run:
        raise InputError(f"an entry would overwrite {out / 'placing.csv'}. Give another --out.")


def _with_baselines(selectors: Any, published: set[str]) -> list[Entry | str]:
    """Return the user's methods, and the baselines that show whether the matrices agree."""
    entries = Experiment(selectors=selectors).selectors if selectors else ()
    for entry in entries:
        as_published = Entry(name=entry.label, label=entry.label)
        if entry.label in published and entry != as_published:
            raise InputError(f"{entry.label!r} is a published method. Give yours another label.")
    labels = {entry.label for entry in entries}
    return [*entries, *(name for name in BASELINES if name not in labels)]


def _checked_matrices(source: Path, benchmark: Benchmark, out: Path) -> tuple[Path, ...]:
    """Return a folder for each of the suite's matrices in `source`, once it has been checked."""
    if (source / "run.json").is_file():
        return tuple(_frozen_from_run(RunFolder(source), benchmark, out))
    found: dict[str, Path] = {}
    for folder in matrix_folders(source):
        name = read_description(folder).name
        if name in found:
            raise InputError(f"{found[name]} and {folder} are both {name!r}. Keep one.")
        if name in benchmark.matrices.index:
            benchmark.check(Matrix.load(folder))
            found[name] = folder
    return tuple(found.values())


def _frozen_from_run(filled: RunFolder, benchmark: Benchmark, out: Path) -> Iterator[Path]:
    names = benchmark.matrices.index.intersection(list(filled.manifest.datasets))
    for name in names:
        matrix = filled.matrix(name)
        benchmark.check(matrix)
        yield matrix.save(out / "matrices" / slug(name))
