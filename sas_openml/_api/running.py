"""`run`: an experiment's work, then its report."""

from contextlib import ExitStack, suppress
from pathlib import Path
from typing import cast

from sas_openml._api.results import Results
from sas_openml._config.experiment import Experiment
from sas_openml._config.plugin_folders import importing_from
from sas_openml._core.errors import InputError
from sas_openml._core.files import replacing_output, sha256
from sas_openml._run.display import progress_display
from sas_openml._run.execute import execute
from sas_openml._run.folder import claimed
from sas_openml._run.plan import completed, plan_of, plugin_folders
from sas_openml._store.layout import TABLES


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
        with progress_display(visible=progress) as watcher:
            experiment = completed(experiment)
            directory = cast(Path, experiment.out)
            stack.enter_context(importing_from(plugin_folders(experiment)))
            plan = plan_of(experiment)
            stack.enter_context(claimed(directory))
            before = _state(directory)
            execute(plan, directory.resolve(), watcher)
        results, stamp = Results.load(directory), directory / ".reported"
        if experiment.report and not (stamp.is_file() and stamp.read_bytes() == _state(directory)):
            results.report(jobs=experiment.jobs)
            stamp.write_bytes(_state(directory))
        elif (
            not experiment.report
            and (directory / "report").is_dir()
            and before != _state(directory)
        ):
            with suppress(InputError), replacing_output(directory / "report", "report"):
                pass  # it would show other numbers than the tables
        return results


def _state(directory: Path) -> bytes:
    """Hash the report's page and what it is made from."""
    paths = [directory / name for name in ("run.json", "report/index.html")]
    paths += [directory / f"{name}.csv" for name in TABLES]
    return "".join(sha256(path) for path in paths if path.is_file()).encode()
