"""`run`: an experiment's work, then its report."""

from contextlib import ExitStack, suppress
from pathlib import Path
from typing import cast

from sas_openml._api.results import Results
from sas_openml._config.experiment import Experiment
from sas_openml._config.plugin_folders import importing_from
from sas_openml._core.errors import InputError
from sas_openml._core.files import replacing_output, sha256
from sas_openml._engine import head_start
from sas_openml._run.completion import completed
from sas_openml._run.display import progress_display
from sas_openml._run.execute import execute
from sas_openml._run.folder import claimed
from sas_openml._run.plan import plan_of, plugin_folders
from sas_openml._store.layout import TABLES

_NUMBERS = [f"{name}.csv" for name in TABLES]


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
    with ExitStack() as stack:
        if experiment.scheduler == "local":
            stack.enter_context(head_start(experiment.threads, "sas_openml._run.method_jobs"))
        with progress_display(visible=progress) as watcher:
            experiment = completed(experiment)
            directory = cast(Path, experiment.out)
            stack.enter_context(importing_from(plugin_folders(experiment)))
            plan = plan_of(experiment)
            stack.enter_context(claimed(directory))
            earlier = _hashes(directory, _NUMBERS)
            execute(plan, directory.resolve(), watcher)
        results, report = Results.load(directory), directory / "report"
        stamp, shown = directory / ".reported", [*_NUMBERS, "run.json", "report/index.html"]
        is_current = stamp.is_file() and stamp.read_text() == _hashes(directory, shown)
        if experiment.report and not is_current:
            results.report(jobs=experiment.jobs)
            stamp.write_text(_hashes(directory, shown))
        elif report.is_dir() and earlier != _hashes(directory, _NUMBERS):
            with suppress(InputError), replacing_output(report, "report"):
                pass  # it would show other numbers than the tables
        return results


def _hashes(directory: Path, names: list[str]) -> str:
    return " ".join(sha256(directory / name) for name in names if (directory / name).is_file())
