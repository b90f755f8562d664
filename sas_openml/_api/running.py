"""`run`: an experiment's work, then its report."""

from contextlib import ExitStack, suppress
from pathlib import Path

from sas_openml._api.results import Results
from sas_openml._config.experiment import Experiment
from sas_openml._config.plugin_folders import importing_from
from sas_openml._core.errors import InputError
from sas_openml._core.files import replacing_output, sha256
from sas_openml._engine import head_start
from sas_openml._run.completion import completed
from sas_openml._run.display import progress_display
from sas_openml._run.execute import execute
from sas_openml._run.folder_lock import claimed
from sas_openml._run.plan import plan_of, plugin_folders
from sas_openml._store.layout import TABLES

_NUMBERS = [f"{name}.csv" for name in TABLES]
_REPORTED = [*_NUMBERS, "run.json", "report/index.html"]
_STAMP = ".reported"
"""Holds the hashes that the `_REPORTED` files had when the report was last written."""


def run(experiment: Experiment, *, progress: bool = True) -> Results:
    """Run an experiment, or the part of it that its folder does not hold yet.

    Parameters
    ----------
    experiment : Experiment
    progress : bool, default True
        Whether to show progress and warnings on standard error.

    Returns
    -------
    Results
        A learner or method that fails is a row of them, and the rest go on.

    Raises
    ------
    InputError
        For bad input, before any training.
    """
    experiment.require_sources()
    # The folder's lock and the user's modules are kept until the report is written too.
    with ExitStack() as stack:
        if experiment.scheduler == "local":
            stack.enter_context(head_start(experiment.threads, "sas_openml._run.method_jobs"))
        with progress_display(visible=progress) as watcher:
            experiment = completed(experiment)
            directory = experiment.out
            assert directory is not None
            stack.enter_context(importing_from(plugin_folders(experiment)))
            plan = plan_of(experiment)
            stack.enter_context(claimed(directory))
            earlier_numbers = _hashes(directory, _NUMBERS)
            execute(plan, directory.resolve(), watcher)

        results = Results.load(directory)
        if _report_is_current(directory):
            return results
        if experiment.report:
            results.report(jobs=experiment.jobs)
            (directory / _STAMP).write_text(_hashes(directory, _REPORTED))
        elif earlier_numbers != _hashes(directory, _NUMBERS):
            _remove_report(directory / "report")
        return results


def _report_is_current(directory: Path) -> bool:
    stamp = directory / _STAMP
    return stamp.is_file() and stamp.read_text() == _hashes(directory, _REPORTED)


def _remove_report(folder: Path) -> None:
    """Remove a report that shows other numbers than the tables, unless the user has edited it."""
    if folder.is_dir():
        with suppress(InputError), replacing_output(folder, "report"):
            pass  # it is replaced by nothing


def _hashes(directory: Path, names: list[str]) -> str:
    paths = [directory / name for name in names]
    return " ".join(sha256(path) for path in paths if path.is_file())
