"""Decide whether several runs may stand in one report."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

from sas_openml._core.errors import InputError
from sas_openml._store import RunFolder

_WORTH_A_NOTE = ("seed", "folds", "test_share", "max_rows", "control")


def check_comparable(runs: list[RunFolder]) -> None:
    for first, second in combinations(runs, 2):
        for conflict in _conflicts(first, second):
            raise InputError(
                f"{first.directory} and {second.directory} cannot share a report: {conflict}. "
                "Report them one at a time, or run both alike on one frozen matrix."
            )


def differences(runs: list[RunFolder]) -> list[str]:
    """What differs between the runs without making any dataset's comparison unfair."""
    found = [
        key for key in _WORTH_A_NOTE if len({run.manifest.experiment.get(key) for run in runs}) > 1
    ]
    if any(run.manifest.versions != runs[0].manifest.versions for run in runs):
        found.append("library versions")
    return found


def _conflicts(first: RunFolder, second: RunFolder) -> Iterator[str]:
    for label, method in first.manifest.methods.items():
        rival = second.manifest.methods.get(label, method)
        if (rival.name, rival.params) != (method.name, method.params):
            yield f"the label {label!r} stands for two different methods or sets of parameters"
    for name, dataset in first.manifest.datasets.items():
        other = second.manifest.datasets.get(name)
        if other is None or other.error or dataset.error:
            continue
        if dataset.scale != other.scale:
            yield f"{name!r} is judged by {dataset.measure} in one and {other.measure} in the other"
        if dataset.feature_costs != other.feature_costs:
            yield f"only one of them charges for the features of {name!r}"
        if dataset.matrix and other.matrix and dataset.matrix != other.matrix:
            yield f"{name!r} has different matrices in them, {dataset.matrix} and {other.matrix}"
        if [(f.repeat, f.fold) for f in dataset.folds] != [(f.repeat, f.fold) for f in other.folds]:
            yield f"{name!r} has different folds in them"
        # A run that is unfinished, or of format 1, has no id for the whole matrix.
        for one, two in zip(dataset.folds, other.folds, strict=True):
            if one.scenario and two.scenario and first.fold_id(one) != second.fold_id(two):
                yield (
                    f"{name!r} has different error matrices in them (other rows, another seed, "
                    "another library version or a failed learner)"
                )
    ours, theirs = _settings(first), _settings(second)
    for key in ours:
        if key in theirs and ours[key] != theirs[key]:
            yield f"they differ in {key}"


def _settings(run: RunFolder) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for dataset in run.manifest.datasets.values():
        if protocol := dataset.protocol:
            size = "learner_rows" if protocol["protocol"] == "holdout" else "inner_folds"
            task = "classes" if dataset.classes else "numbers"
            settings[f"portfolio for {task}"] = dataset.provenance.learners
            settings |= {key: protocol[key] for key in ("protocol", size, "clip")}
            settings["the learners' tuning"] = _search(protocol["tuning"], "learners")
    return settings | {
        "the methods' tuning": _search(run.manifest.experiment["tuning"], "selectors"),
        "n_seeds": run.manifest.experiment["n_seeds"],
    }


def _search(tuning: dict[str, Any] | None, part: str) -> Any:
    return (tuning["search"], tuning["budget"]) if tuning and tuning.get(part, True) else None
