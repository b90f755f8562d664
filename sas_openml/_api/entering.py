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
    benchmark, source = Benchmark.load(loss), existing(Path(matrices).expanduser())
    out = Path(out or Path("runs", f"{SUITE}-entry-{loss}")).expanduser()
    is_entry = (out / _MARK).exists() or (out / "placing.csv").exists()
    if out.resolve() == source.resolve() or ((out / "run.json").exists() and not is_entry):
        raise InputError(f"an entry in {out} would replace its results. Give another --out.")
    experiment = Experiment(
        selectors=_with_baselines(selectors, set(benchmark.results["method"])),
        loss=loss,
        n_seeds=benchmark.results["seed"].nunique(),
        control=None,
        out=out,
        jobs=jobs,
        report=False,
    )
    if (out / "placing.csv").exists() and not (out / "run.json").exists():
        raise InputError(f"an entry would overwrite {out / 'placing.csv'}. Give another --out.")
    folders = tuple(_frozen(source, benchmark, out))
    if not folders:
        raise InputError(f"{source} holds no matrix of the suite {SUITE}. {RERUN}")
    out.mkdir(parents=True, exist_ok=True)
    (out / _MARK).touch()
    (out / "placing.csv").unlink(missing_ok=True)
    results = run(experiment.model_copy(update={"matrix": folders}), progress=progress)
    placing = placing_of(RunFolder(results.directory), benchmark)
    with replacing(results.directory / "placing.csv") as scratch:
        spreadsheet_safe(placing.table.reset_index()).to_csv(scratch, index=False)
    return placing


def _with_baselines(selectors: Any, published: set[str]) -> list[Entry | str]:
    entries = Experiment(selectors=selectors).selectors if selectors else ()
    for entry in entries:
        if entry.label in published and entry != Entry(name=entry.label, label=entry.label):
            raise InputError(f"{entry.label!r} is a published method. Give yours another label.")
    labels = {entry.label for entry in entries}
    return [*entries, *(name for name in BASELINES if name not in labels)]


def _frozen(source: Path, benchmark: Benchmark, out: Path) -> Iterator[Path]:
    """Check each of the suite's matrices, and freeze it into `out` if it is still in a run."""
    names = benchmark.matrices.index
    if (source / "run.json").is_file():
        filled = RunFolder(source)
        for name in names.intersection(list(filled.manifest.datasets)):
            benchmark.check(matrix := filled.matrix(name))
            yield matrix.save(out / "matrices" / slug(name))
        return
    found: dict[str, Path] = {}
    for folder in matrix_folders(source):
        if (name := read_description(folder).name) in found:
            raise InputError(f"{found[name]} and {folder} are both {name!r}. Keep one.")
        if name in names:
            benchmark.check(Matrix.load(folder))
            found[name] = folder
    yield from found.values()
