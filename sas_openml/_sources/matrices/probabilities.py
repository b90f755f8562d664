"""A predictions table's columns as each learner's probability of each class."""

import re

import numpy as np

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.errors import InputError
from sas_openml._sources.names import loosely
from sas_openml._sources.tables.classes import canonical
from sas_openml._sources.tables.roles import Roles

_ROUNDING = 0.02


def as_probabilities(
    columns: dict[str, str], values: Floats, table: Roles, rows: Ints
) -> tuple[dict[str, str], Floats]:
    """Return the learners, and their rows x learners x classes probabilities.

    A column's name ends in its class. Of two classes, one may be left out, and a column that
    names none holds the probability of the second.
    """
    found: dict[str, dict[int, Floats]] = {}
    readings = {}
    for (name, column), chances in zip(columns.items(), values.T, strict=True):
        learner, position = _parts(name, table.classes) or (name, 1)
        if learner == name and len(table.classes) > 2:
            raise InputError(
                f"the column {column!r} ends in none of the target's classes. Give each learner a "
                f"column for each, such as 'prediction_forest_{table.classes[0]}'."
            )
        if position in found.setdefault(learner, {}):
            raise InputError(f"the column {column!r} repeats a class of the learner {learner!r}.")
        if len(odd := rows[(chances < 0) | (chances > 1)]):
            raise InputError(f"the column {column!r} is no probability in data row {odd[0] + 1}.")
        found[learner][position] = chances
        readings[learner] = f"{column!r} is read as the probability of {table.classes[position]!r}."
    # A learner called `model_0` looks like `model` on the class 0, which would turn it upside down.
    table.notes += [readings[learner] for learner, known in found.items() if len(known) == 1]
    whole = [_completed(learner, known, table.classes, rows) for learner, known in found.items()]
    return dict.fromkeys(found, ""), np.stack(whole, axis=1)


def _parts(name: str, classes: tuple[str, ...]) -> tuple[str, int] | None:
    """Split a name before the longest ending that is a class."""
    for cut in re.finditer(r"(?<=.)(_|[-. :](?<!\d\.))", name):
        (ending,) = canonical([name[cut.end() :]])
        matches = [label for label in classes if loosely(label) == loosely(ending)]
        if ending in classes or len(matches) == 1:
            return name[: cut.start()], classes.index(ending if ending in classes else matches[0])
    return None


def _completed(
    learner: str, known: dict[int, Floats], classes: tuple[str, ...], rows: Ints
) -> Floats:
    if len(classes) == 2 and len(known) == 1:
        ((position, chances),) = known.items()
        known = {position: chances, 1 - position: 1 - chances}
    for label in (label for position, label in enumerate(classes) if position not in known):
        raise InputError(f"it has no column 'prediction_{learner}_{label}'. Add it, if only as 0.")
    chances = np.column_stack([known[position] for position in range(len(classes))])
    totals = chances.sum(axis=1)
    if len(odd := np.flatnonzero(np.abs(totals - 1) > _ROUNDING)):
        raise InputError(
            f"the probabilities of {learner!r} add up to {totals[odd[0]]:.3g} in data row "
            f"{rows[odd[0]] + 1}, and must add up to 1. A column's name ends in its class, so no "
            "learner's name may."
        )
    normalised: Floats = chances / totals[:, None]
    return normalised
