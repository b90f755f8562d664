"""`run`: an experiment's work, then its report."""

import hashlib
from contextlib import ExitStack
from pathlib import Path

from sas_openml._api.results import Results
from sas_openml._config.experiment import Experiment
from sas_openml._config.plugin_folders import importing_from
from sas_openml._run.command import execute
from sas_openml._run.display import progress_display
from sas_openml._run.folder import claimed
from sas_openml._run.planning.plan import plan_of, plugin_folders

_REPORTED = ("run.json", "results.csv", "gains.csv", "learning_curves.csv", "price_curves.csv")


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
    with importing_from(plugin_folders(experiment)), ExitStack() as stack:
        with progress_display(visible=progress) as watcher:
            plan = plan_of(experiment)
            stack.enter_context(claimed(plan.directory))
            execute(plan, watcher)
        if experiment.report:
            _refresh_report(plan.directory, experiment.jobs)
        return Results.load(plan.directory)


def _refresh_report(directory: Path, jobs: int | None) -> None:
    contents = b"".join((directory / name).read_bytes() for name in _REPORTED)
    page, stamp = directory / "report" / "index.html", directory / ".reported"

    def state() -> bytes:
        return hashlib.sha256(contents + page.read_bytes()).digest()

    if not (page.is_file() and stamp.is_file() and stamp.read_bytes() == state()):
        from sas_openml._report import write_report

        write_report([directory], jobs=jobs)
        stamp.write_bytes(state())
