"""`enter`: judge a user's methods on the matrices of a published suite."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from sas_openml._analysis.benchmark import SUITES, Benchmark, remove_published
from sas_openml._analysis.placing import Placing, placing_of
from sas_openml._api.entry_matrices import matrices_to_enter
from sas_openml._api.running import run
from sas_openml._config.entry import Entry
from sas_openml._config.experiment import Experiment
from sas_openml._core.errors import InputError
from sas_openml._core.files import replacing
from sas_openml._core.scores import SINGLE_BEST
from sas_openml._core.text import slug, spreadsheet_safe
from sas_openml._sources.tables.opening import existing
from sas_openml._store import RunFolder

log = logging.getLogger("sas_openml")
BASELINES = ("rf_regression", "knn", "stacking")
"""Run again on a user's own matrices. They are quick: with a seed, without one, and a combiner."""
_MARK = ".entry"
"""An empty file that tells an entry's folder from an ordinary run's, even before it is done."""


def enter(
    matrices: str | Path,
    selectors: Any = (),
    *,
    datasets: str | Iterable[str] | None = None,
    loss: str = "absolute",
    out: str | Path | None = None,
    jobs: int | None = None,
    report: bool = True,
    progress: bool = True,
) -> Placing:
    """Compare your methods with the published ones on a suite. No learner is fitted.

    Parameters
    ----------
    matrices : "r24", "lab12" or path
        A suite, whose predictions come with the package. A path is your own run of one, or its
        frozen matrices.
    selectors
        Names, import paths, classes or objects, as for `Experiment`. A published method is run
        again and checked.
    datasets : iterable of str, default all
        Some of the suite's tables, for a trial.
    loss : "absolute", or for `r24` also "squared"
    out : path, default "runs/SUITE-entry-LOSS"
        The run folder. The same call resumes it, and computes only what has changed.
    jobs : int, default one per core
    report : bool, default True
        Whether to write the report.
    progress : bool, default True
        Whether to show progress and warnings on standard error.

    Raises
    ------
    InputError
        If a table's source is missing or has changed, or if your matrices have other rows or
        learners than the suite's.
    """
    source = _suite_or_folder(matrices)
    suite, offered = matrices_to_enter(source, datasets)
    benchmark = Benchmark.load(suite, loss.strip().lower())
    out = Path(out or Path("runs", f"{suite}-entry-{benchmark.loss}")).expanduser()
    _check_free(out, source)
    entries = _entries(selectors, set(benchmark.results["method"]))
    experiment = Experiment(
        loss=benchmark.loss,
        n_seeds=benchmark.results["seed"].nunique(),
        out=out,
        jobs=jobs,
        report=False,
    )

    folders = []
    are_published = True
    for name, offer in offered.items():
        matrix = offer.load()
        benchmark.check(matrix)
        are_published &= benchmark.is_published(matrix)
        folders.append(offer.folder or matrix.save(out / "matrices" / slug(name)))
    methods = _with_baselines(entries, [SINGLE_BEST] if are_published else BASELINES)
    changes: dict[str, Any] = {"matrix": tuple(folders), "selectors": methods}
    if not are_published:
        changes["control"] = None

    out.mkdir(parents=True, exist_ok=True)
    (out / _MARK).touch()
    # An interrupted entry leaves no old table, and nothing to be merged with its partial results.
    (out / "placing.csv").unlink(missing_ok=True)
    remove_published(out)
    results = run(experiment.model_copy(update=changes), progress=progress)

    entry = RunFolder(results.directory)
    if are_published:  # costs on other matrices must not share a report with these
        benchmark.put_beside(entry)
    placing = placing_of(entry, benchmark)
    with replacing(results.directory / "placing.csv") as scratch:
        spreadsheet_safe(placing.table.reset_index()).to_csv(scratch, index=False)
    if report:
        results.report(focus=_focus(entries, placing), jobs=experiment.jobs)
    return placing


def _suite_or_folder(given: str | Path) -> str | Path:
    """Return a suite's name, or else a path that exists."""
    if isinstance(given, str) and given.lower() in SUITES:
        if Path(given, "run.json").is_file() and not Path(given, _MARK).exists():
            log.warning("%s is the published suite. For your folder, write ./%s.", given, given)
        return given.lower()
    try:
        return existing(Path(given).expanduser())
    except InputError as error:
        raise InputError(f"{error} The published suites are {' and '.join(SUITES)}.") from None


def _check_free(out: Path, source: str | Path) -> None:
    """Refuse a folder in which an entry would destroy anything but an earlier entry."""
    has_run = (out / "run.json").exists()
    has_placing = (out / "placing.csv").exists()
    is_entry = (out / _MARK).exists() or has_placing
    is_source = isinstance(source, Path) and out.resolve() == source.resolve()
    if is_source or (has_run and not is_entry):
        raise InputError(f"an entry in {out} would replace its results. Give another --out.")
    if has_placing and not has_run:
        raise InputError(f"an entry would overwrite {out / 'placing.csv'}. Give another --out.")


def _entries(selectors: Any, published: set[str]) -> tuple[Entry, ...]:
    """Return the user's methods, none of which may take a published one's label."""
    entries = Experiment(selectors=selectors).selectors if selectors else ()
    for entry in entries:
        if entry.label in published and entry != _as_published(entry.label):
            raise InputError(f"{entry.label!r} is a published method. Give yours another label.")
    return entries


def _with_baselines(entries: tuple[Entry, ...], baselines: Iterable[str]) -> tuple[Entry, ...]:
    labels = {entry.label for entry in entries}
    return (*entries, *(_as_published(name) for name in baselines if name not in labels))


def _as_published(label: str) -> Entry:
    return Entry(name=label, label=label)


def _focus(entries: tuple[Entry, ...], placing: Placing) -> str | None:
    """Return the user's method, if there is just one that is no variant of another of theirs."""
    labels = {entry.label for entry in entries}
    full = [entry.label for entry in entries if entry.variant_of not in labels]
    new = placing.table.index[placing.table["is_entry"]].intersection(full)
    return new[0] if len(new) == 1 else None
