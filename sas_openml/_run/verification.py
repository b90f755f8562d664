"""Compute a run's methods again from its folder alone, and name what differs.

The learners are not fitted again. Their stored matrices are judged in a scratch folder, whose
tables `differences.py` sets against the run's.
"""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from sas_openml._config.experiment import Experiment
from sas_openml._config.plugin_folders import importing_from
from sas_openml._config.spec import Need
from sas_openml._core.errors import InputError
from sas_openml._core.kinds import Status
from sas_openml._core.scores import ORACLE, REFERENCES
from sas_openml._run.differences import Comparison, Difference, differing_copies
from sas_openml._run.execute import execute
from sas_openml._run.plan import Plan, plan_of, plugin_folders
from sas_openml._run.progress import Watcher
from sas_openml._run.resolve import control_label
from sas_openml._sources.loading import source_of_matrices
from sas_openml._store import RunFolder

_KEYS_THAT_JUDGE = (
    *("selectors", "control", "loss", "seed", "n_seeds"),
    *("tuning", "presolve", "threads"),
)


@dataclass
class Audit:
    """What `verify` found."""

    differences: list[str] = field(default_factory=list)
    """Each number that did not come out again, or could not be computed."""
    changes: list[str] = field(default_factory=list)
    """What is otherwise than when the run was made. Alone, it is no fault."""
    n_results: int = 0

    def lines(self) -> list[str]:
        """Return the findings, and last the verdict."""
        verdict = f"Verified: all {self.n_results:,} results came out again."
        return [*self.changes, *self.differences, "Not verified." if self.differences else verdict]


def verify(directory: Path, jobs: int | None = None, watcher: Watcher | None = None) -> Audit:
    """Compute the methods of the run in `directory` again, and compare."""
    run = RunFolder(directory)
    matrices = {
        name: partial(run.matrix, name)
        for name, dataset in run.manifest.datasets.items()
        if any(fold.scenario for fold in dataset.folds)
    }
    if not matrices:
        raise InputError(f"no fold in {directory} has finished, so there is nothing to verify.")
    recorded = run.manifest.experiment
    settings = {key: recorded[key] for key in _KEYS_THAT_JUDGE if key in recorded}
    settings["jobs"] = jobs
    settings["module_folders"] = [directory, *recorded.get("module_folders", ())]
    folders = plugin_folders(Experiment(**settings))

    audit = Audit()
    with importing_from(folders), tempfile.TemporaryDirectory() as scratch:
        try:
            plan, skipped = _what_can_run(settings, audit)
            plan = replace(plan, sources=(source_of_matrices(matrices),))
            execute(plan, Path(scratch), watcher)
        except InputError as error:
            audit.differences.append(f"Cannot compute anything again: {error}")
            return audit
        again = RunFolder(scratch)
        differences = Comparison(run, again, skipped).first_of_each_method()

    results = run.results()
    has_numbers = results["status"] == Status.OK
    audit.n_results = int((has_numbers & ~results["method"].isin(skipped)).sum())
    audit.changes += _changes(run, again, n_failed=int((~has_numbers).sum()))
    audit.differences += map(str, differences)
    audit.differences += differing_copies(run)
    audit.differences += _blame_on_processor(run, again, plan, differences)
    return audit


def _what_can_run(settings: dict[str, Any], audit: Audit) -> tuple[Plan, set[str]]:
    """Return a plan of the methods that can still be built, and the labels of the others."""
    bare = settings | {"selectors": [ORACLE], "control": None}
    plan_of(Experiment(**bare))  # if this raises, the fault is not that of any one method
    skipped = set()

    def can_run(label: str, part: dict[str, Any]) -> bool:
        try:
            plan_of(Experiment(**bare | part))
        except InputError as error:
            audit.differences.append(f"{label}: cannot be computed again: {error}")
            skipped.add(label)
            return False
        return True

    # The references come with the matrix.
    entries = [entry for entry in settings["selectors"] if entry["name"] not in REFERENCES]
    usable = [entry for entry in entries if can_run(entry["label"], {"selectors": [entry]})]
    control = settings["control"]
    if control and not can_run(control_label(control), {"control": control}):
        control = None
    experiment = Experiment(**bare | {"selectors": usable or [ORACLE], "control": control})
    return plan_of(experiment), skipped


def _changes(run: RunFolder, again: RunFolder, n_failed: int) -> Iterator[str]:
    then = run.manifest
    now = again.manifest
    folds = [fold for dataset in then.datasets.values() for fold in dataset.folds]
    n_unfinished = sum(not fold.finished for fold in folds)
    if n_unfinished:
        yield f"The run is unfinished: {n_unfinished:,} folds have no results yet."
    if n_failed:
        yield f"{n_failed:,} results had failed, and have no numbers to check."
    for name, version in then.versions.items():
        if now.versions.get(name) != version:
            yield f"{name} was {version} and is now {now.versions.get(name)}."
    for label, after in now.code.items():
        before = then.code.get(label, after)
        changed = [name for name in before | after if before.get(name) != after.get(name)]
        not_yet_told = [name for name in changed if name not in then.versions]
        if not_yet_told:
            yield f"{label}: the code behind it has changed, in {', '.join(not_yet_told)}."


def _blame_on_processor(
    run: RunFolder, again: RunFolder, plan: Plan, differences: list[Difference]
) -> list[str]:
    """Return a sentence if another processor explains all differences, and else nothing."""
    before = run.manifest.processors
    now = again.manifest.processors
    networks = {method.label for method in plan.methods if Need.TORCH in method.spec.needs}
    differing = {difference.method for difference in differences}
    if before == now or not differing or not differing <= networks:
        return []
    return [
        "Only networks differ, and they round differently on another processor: this one is "
        f"{' and '.join(now)}, and the run's was {' and '.join(before) or 'not recorded'}."
    ]
