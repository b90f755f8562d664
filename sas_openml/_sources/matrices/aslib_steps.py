"""An ASlib scenario's feature steps: which a selector pays for, and what they cost."""

from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sas_openml._config.experiment_file import load_yaml
from sas_openml._core.errors import InputError, did_you_mean
from sas_openml._sources.matrices.aslib_files import check_covers, read_keyed
from sas_openml._sources.tables.cells import as_text
from sas_openml._sources.tables.files import blaming
from sas_openml._sources.tables.rows import read_numbers


@dataclass(frozen=True)
class Steps:
    names: list[str]
    """The default steps, each after those that it requires."""
    features: list[str]


def read_steps(folder: Path) -> Steps:
    path = folder / "description.txt"
    fields = load_yaml(path, unique_keys=False)
    with blaming(path):
        steps, defaults = fields.get("feature_steps"), _listed(fields, "default_steps")
        if not (isinstance(steps, dict) and defaults):
            raise InputError("--feature-costs needs its 'feature_steps' and 'default_steps'.")
        steps = {str(name): step for name, step in steps.items()}
        requires = {name: _listed(step, "requires") for name, step in steps.items()}
        order: dict[str, None] = {}
        for default in defaults:
            needed = _needed(default, requires)
            try:
                order |= dict.fromkeys(TopologicalSorter(needed).static_order())
            except CycleError as error:
                raise InputError(
                    f"these steps require each other: {', '.join(error.args[1])}."
                ) from None
    return Steps([*order], [name for step in order for name in _listed(steps[step], "provides")])


def read_overheads(
    folder: Path, steps: Steps, instances: pd.Index, notes: list[str]
) -> dict[str, Any]:
    """Return each instance's `feature_seconds`, and whether a step has `presolved` it."""
    seconds = presolved = np.zeros((len(instances), len(steps.names)))
    if (path := folder / "feature_costs.arff").exists():
        with blaming(path):
            frame = read_keyed(path, *steps.names)
            costs = frame[steps.names].apply(
                lambda c: read_numbers(c, "step") if c.notna().any() else np.zeros(len(c))
            )
            seconds = _per_instance(costs.fillna(0), frame, instances)
    else:
        notes.append("The scenario has no feature_costs.arff, so its features cost nothing.")
    if (path := folder / "feature_runstatus.arff").exists():
        with blaming(path):
            frame = read_keyed(path, *steps.names)
            found = frame[steps.names].apply(
                lambda column: as_text(column).str.lower() == "presolved"
            )
            presolved = _per_instance(found, frame, instances)
    else:
        notes.append("The scenario has no feature_runstatus.arff, so no step solves an instance.")
    is_solved = presolved == 1  # in every repetition
    is_paid = is_solved.cumsum(axis=1) - is_solved == 0
    return {"feature_seconds": (seconds * is_paid).sum(axis=1), "presolved": is_solved.any(axis=1)}


def _needed(step: str, requires: dict[str, list[str]]) -> dict[str, list[str]]:
    needed, pending = {}, [(step, "'default_steps' has")]
    while pending:
        name, asker = pending.pop()
        if name not in requires:
            raise InputError(
                f"{asker} the step {name!r}, which 'feature_steps' lacks. "
                + did_you_mean(name, requires)
            )
        if name not in needed:
            needed[name] = requires[name]
            pending += [(other, f"{name!r} requires") for other in requires[name]]
    return needed


def _listed(mapping: Any, key: str) -> list[str]:
    value = mapping.get(key) if isinstance(mapping, dict) else None
    items = value if isinstance(value, list) else [value]
    return [str(item) for item in items if item not in (None, "", "?")]


def _per_instance(values: pd.DataFrame, frame: pd.DataFrame, instances: pd.Index) -> Any:
    check_covers(frame["instance_id"], instances)
    return values.astype(float).groupby(frame["instance_id"]).mean().loc[instances].to_numpy()
