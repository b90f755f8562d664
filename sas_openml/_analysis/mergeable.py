"""Decide whether several runs may stand in one report."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

from sas_openml._core.errors import InputError
from sas_openml._store import RunFolder

# Runs may differ in these keys, since any dataset that they share must have the same matrix.
_WORTH_A_NOTE = ("seed", "folds", "test_share", "max_rows", "control")


def check_mergeable(runs: list[RunFolder]) -> None:
    """Raise an `InputError` if the methods of two of the runs cannot be compared fairly."""
    for first, second in combinations(runs, 2):
        conflict = next(_conflicts(first, second), None)
        if conflict:
            raise InputError(
                f"{first.directory} and {second.directory} cannot share a report: {conflict}. "
                "Report them one at a time, or run both alike on one frozen matrix."
            )


def differences(runs: list[RunFolder]) -> list[str]:
    """Name what differs between the runs without making any dataset's comparison unfair."""
    found = []
    for key in _WORTH_A_NOTE:
        values = {run.manifest.experiment.get(key) for run in runs}
        if len(values) > 1:
            found.append(key)
    if any(run.manifest.versions != runs[0].manifest.versions for run in runs):
        found.append("library versions")
    return found


def _conflicts(first: RunFolder, second: RunFolder) -> Iterator[str]:
    """Yield each reason why two runs cannot be merged."""
    for label, method in first.manifest.methods.items():
        namesake = second.manifest.methods.get(label, method)
        if namesake.name != method.name or namesake.params != method.params:
            yield f"the label {label!r} stands for two different methods or sets of parameters"

    for name in first.manifest.datasets:
        if name in second.manifest.datasets:
            yield from _conflicts_on_dataset(name, first, second)

    settings_of_second = _settings(second)
    for key, value in _settings(first).items():
        if key in settings_of_second and settings_of_second[key] != value:
            yield f"they differ in {key}"


def _conflicts_on_dataset(name: str, first: RunFolder, second: RunFolder) -> Iterator[str]:
    one = first.manifest.datasets[name]
    other = second.manifest.datasets[name]
    if one.error or other.error:
        return
    if one.scale != other.scale:
        yield f"{name!r} is judged by {one.measure} in one and {other.measure} in the other"
    if one.feature_costs != other.feature_costs:
        yield f"only one of them charges for the features of {name!r}"
    if one.matrix and other.matrix and one.matrix != other.matrix:
        yield f"{name!r} has different matrices in them, {one.matrix} and {other.matrix}"

    places = [(fold.repeat, fold.fold) for fold in one.folds]
    other_places = [(fold.repeat, fold.fold) for fold in other.folds]
    if places != other_places:
        yield f"{name!r} has different folds in them"
        return
    # A run that is unfinished, or of format 1, has no id for the whole matrix.
    for fold, other_fold in zip(one.folds, other.folds, strict=True):
        both_are_filled = fold.scenario and other_fold.scenario
        if both_are_filled and first.fold_id(fold) != second.fold_id(other_fold):
            yield (
                f"{name!r} has different error matrices in them (other rows, another seed, "
                "another library version or a failed learner)"
            )


def _settings(run: RunFolder) -> dict[str, Any]:
    """Return the settings in which merged runs must agree, by the names that a message uses."""
    settings: dict[str, Any] = {}
    for dataset in run.manifest.datasets.values():
        protocol = dataset.protocol
        if not protocol:
            continue
        task = "classes" if dataset.classes else "numbers"
        settings[f"portfolio for {task}"] = dataset.provenance.learners
        size = "learner_rows" if protocol["protocol"] == "holdout" else "inner_folds"
        for key in ("protocol", size, "clip"):
            settings[key] = protocol[key]
        settings["the learners' tuning"] = _search(protocol["tuning"], "learners")
    settings["the methods' tuning"] = _search(run.manifest.experiment["tuning"], "selectors")
    settings["n_seeds"] = run.manifest.experiment["n_seeds"]
    return settings


def _search(tuning: dict[str, Any] | None, part: str) -> tuple[str, int] | None:
    """Return the search and the budget that tune the `learners` or the `selectors`, if any do."""
    if not tuning or not tuning.get(part, True):
        return None
    return tuning["search"], tuning["budget"]
