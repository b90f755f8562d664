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
                "Report them one at a time, or run them with the same settings."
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
    ours, theirs = _settings(first), _settings(second)
    for key in ours:
        if key in theirs and ours[key] != theirs[key]:
            yield f"they differ in {key}"
    for label, method in first.manifest.methods.items():
        if second.manifest.methods.get(label, method) != method:
            yield f"the label {label!r} stands for two different methods or sets of parameters"
    for name, dataset in first.manifest.datasets.items():
        other = second.manifest.datasets.get(name)
        if other is None or other.error or dataset.error:
            continue
        if dataset.fingerprint != other.fingerprint:
            yield f"{name!r} has different rows or splits in them"
        for one, two in zip(dataset.folds, other.folds, strict=True):
            if one.finished and two.finished and one.scenario != two.scenario:
                yield (
                    f"their portfolios gave different error matrices on {name!r} "
                    "(another seed, another library version or a failed learner)"
                )


def _settings(run: RunFolder) -> dict[str, Any]:
    experiment = run.manifest.experiment
    keys = ["tuning", "n_seeds"]
    if not run.manifest.learners:  # its matrices came ready-made
        return {key: experiment[key] for key in keys}
    size = "inner_folds" if experiment["protocol"] == "crossfit" else "learner_rows"
    keys += ["protocol", size, "clip"]
    return {"portfolio": run.manifest.learners} | {key: experiment[key] for key in keys}
