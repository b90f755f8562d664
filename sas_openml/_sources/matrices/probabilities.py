"""Turn columns such as prediction_forest_yes into each learner's probability of each class."""

import re

import numpy as np

from sas_openml._core.arrays import Floats, Ints, Mask
from sas_openml._core.errors import InputError
from sas_openml._sources.tables.classes import find_class
from sas_openml._sources.tables.evidence import Target
from sas_openml._sources.tables.roles import Roles

_ROUNDING = 0.02
"""Probabilities that were saved with few digits may miss a sum of 1 by this much."""
_SEPARATOR = re.compile(r"(?<=.)(_|[-. :](?<!\d\.))")
"""What may stand between a learner's name and a class. The point of a number does not."""
_IF_NUMBERS = "If the target is a number, pass --loss absolute."


def are_probabilities(names: tuple[str, ...], values: Floats) -> bool:
    """Say whether columns are like `a_0`, `a_1` and `a_2`, which add up to 1 for each learner."""
    are_numbered = all(re.search(r"[\W_]\d+$", name) for name in names)
    totals = values.sum(axis=1)
    n_learners = max(1, totals[0].round())
    add_up = np.allclose(totals, n_learners, rtol=_ROUNDING)
    return len(names) > 2 and are_numbered and add_up and 0 <= values.min() <= values.max() <= 1


def as_probabilities(
    columns: dict[str, str], values: Floats, table: Roles, rows: Ints
) -> tuple[tuple[str, ...], Floats]:
    """Return the learners, and their probabilities as rows x learners x classes.

    `columns` has the whole name of each column of `values`, by its part after `prediction_`. That
    part ends in a class. Of two classes one is enough, and without an ending it is the second.
    """
    classes = table.classes
    by_learner: dict[str, dict[int, Floats]] = {}
    last_column: dict[str, str] = {}
    for (name, column), chances in zip(columns.items(), values.T, strict=True):
        learner, position = _learner_and_class(name, classes)
        if learner == name and len(classes) > 2:
            raise InputError(
                f"the column {column!r} ends in none of the target's classes. Give each learner a "
                f"column for each, such as 'prediction_forest_{classes[0]}'. {_IF_NUMBERS}"
            )
        by_class = by_learner.setdefault(learner, {})
        if position in by_class:
            raise InputError(f"the column {column!r} repeats a class of the learner {learner!r}.")
        odd_rows = rows[(chances < 0) | (chances > 1)]
        if len(odd_rows):
            raise InputError(
                f"{column!r} is no probability in data row {odd_rows[0] + 1}. {_IF_NUMBERS}"
            )
        by_class[position] = chances
        last_column[learner] = column

    for learner, by_class in by_learner.items():
        if len(by_class) == 1 and len(classes) == 2:
            ((position, chances),) = by_class.items()
            column = last_column[learner]
            _check_direction(column, chances, table.target[rows] == position, classes[1 - position])
            table.notes.append(f"{column!r} is read as the probability of {classes[position]!r}.")
            by_class[1 - position] = 1 - chances
    tables = [_stacked(name, by_class, classes, rows) for name, by_class in by_learner.items()]
    return tuple(by_learner), np.stack(tables, axis=1)


def _learner_and_class(name: str, classes: tuple[str, ...]) -> tuple[str, int]:
    """Split a name before the longest ending that is a class, and give that class's position."""
    for separator in _SEPARATOR.finditer(name):
        position = find_class(classes, name[separator.end() :])
        if position is not None:
            return name[: separator.start()], position
    return name, 1


def _check_direction(column: str, chances: Floats, is_class: Mask, other: str) -> None:
    """Stop at a column that is clearly higher in the rows of the other class.

    A learner called `model_0` looks like `model` on the class 0, which would turn it over.
    """
    if is_class.all() or not is_class.any() or chances[is_class].mean() >= chances.mean():
        return
    if Target(chances, has_classes=False).differs_by(is_class.astype(np.int64)):
        raise InputError(
            f"{column!r} is higher in rows of the class {other!r}, and its name says that it is "
            f"the other class's probability. If it is that of {other!r}, call it "
            f"'{column}_{other}'. If not, add a column for {other!r} too."
        )


def _stacked(
    learner: str, by_class: dict[int, Floats], classes: tuple[str, ...], rows: Ints
) -> Floats:
    """Return one learner's rows x classes, scaled so that each row adds up to 1."""
    absent = [label for position, label in enumerate(classes) if position not in by_class]
    if absent:
        raise InputError(
            f"it has no column 'prediction_{learner}_{absent[0]}'. Add it, if only as 0."
        )
    chances = np.column_stack([by_class[position] for position in range(len(classes))])
    totals: Floats = chances.sum(axis=1)
    is_odd = np.abs(totals - 1) > _ROUNDING
    if is_odd.any():
        first = is_odd.argmax()
        raise InputError(
            f"the probabilities of {learner!r} add up to {totals[first]:.3g} in data row "
            f"{rows[first] + 1}, and must add up to 1. A column's name ends in its class, so no "
            "learner's name may."
        )
    return chances / totals[:, None]
