"""`run`: an experiment's work, then its report."""

import hashlib
import logging
from pathlib import Path

from sas_openml._api.results import Results
from sas_openml._bench.command import check, execute
from sas_openml._bench.display import progress_display
from sas_openml._bench.folder import claimed, directory_of
from sas_openml._config.experiment import Experiment

log = logging.getLogger("sas_openml")
_REPORTED = ("run.json", "results.csv", "gains.csv", "learning_curves.csv")


def run(experiment: Experiment, *, progress: bool = True) -> Results:
    """Run an experiment, or the part of it that its folder does not hold yet.

    Bad input raises `InputError` before any training. A learner or method that fails becomes
    a row of the results, and the rest go on.
    """
    lineup = check(experiment)
    directory = directory_of(experiment)
    with claimed(directory):
        with progress_display(visible=progress) as watcher:
            execute(experiment, lineup, directory, watcher)
        if experiment.report:
            _refresh_report(directory)
        return Results.load(directory)


def _refresh_report(directory: Path) -> None:
    contents = b"".join((directory / name).read_bytes() for name in _REPORTED)
    page, stamp = directory / "report" / "index.html", directory / ".reported"

    def state() -> bytes:
        return hashlib.sha256(contents + page.read_bytes()).digest()

    if not (page.is_file() and stamp.is_file() and stamp.read_bytes() == state()):
        from sas_openml._report import write_report

        write_report([directory])
        stamp.write_bytes(state())
