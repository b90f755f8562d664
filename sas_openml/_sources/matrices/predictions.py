"""A table of a user's own learners' predictions: numbers, or probabilities of classes."""

import re
from dataclasses import replace

import numpy as np

from sas_openml._config.table_source import TableSource
from sas_openml._core.arrays import Floats, Ints, Mask
from sas_openml._core.errors import InputError
from sas_openml._core.kinds import SourceKind
from sas_openml._core.loss import usual_loss
from sas_openml._core.matrix import Fold, Matrix
from sas_openml._core.scenario import Rows
from sas_openml._sources.matrices import wide
from sas_openml._sources.sampling import Sampling
from sas_openml._sources.tables.classes import find_class
from sas_openml._sources.tables.evidence import Target
from sas_openml._sources.tables.roles import Roles, opened
from sas_openml._sources.tables.rows import check_varies, usable_rows

_ROUNDING = 0.02
_IF_NUMBERS = "If the target is a number, pass --loss absolute."


def load_predictions(source: TableSource, name: str, sampling: Sampling) -> Matrix:
    with opened(source, source.target or "target", name, has_classes=sampling.has_classes) as table:
        rows = usable_rows(table.target, name, sampling, table.notes)
        splits, columns = wide.read_split(table, rows), wide.role_columns(table, "prediction")
        learners, values = tuple(columns), wide.read_values(table, columns, rows)
        if table.classes:
            check_varies(table.target[rows], table.target_name, table.classes)
            learners, values = _as_probabilities(columns, values, table, rows)
        if table.classes or sampling.has_classes is False or not _name_classes(learners, values):
            known = Rows.from_predictions(np.empty(0), table.target[rows], values, rows)
            (scenario,) = wide.scenarios(table, source, learners, known, splits)
            scenario = replace(scenario, measure=usual_loss(values).measure, classes=table.classes)
            return Matrix(name, table.origin(SourceKind.PREDICTIONS, rows), (Fold(scenario),))
    return load_predictions(source, name, replace(sampling, has_classes=True))


def _name_classes(names: tuple[str, ...], values: Floats) -> bool:
    """Columns such as `a_0`, `a_1` and `a_2` that add up to 1 show that numbers are classes."""
    totals, are_numbered = values.sum(axis=1), all(re.search(r"[\W_]\d+$", one) for one in names)
    is_whole = np.allclose(totals, max(1, totals[0].round()), rtol=_ROUNDING)
    return len(names) > 2 and are_numbered and is_whole and 0 <= values.min() <= values.max() <= 1


def _as_probabilities(
    columns: dict[str, str], values: Floats, table: Roles, rows: Ints
) -> tuple[tuple[str, ...], Floats]:
    """A column's name ends in its class. Of two, one is enough: by default, the second."""
    found: dict[str, dict[int, Floats]] = {}
    sources: dict[str, str] = {}
    classes = table.classes
    for (name, column), chances in zip(columns.items(), values.T, strict=True):
        learner, position = _parts(name, classes)
        if learner == name and len(classes) > 2:
            raise InputError(
                f"the column {column!r} ends in none of the target's classes. Give each learner a "
                f"column for each, such as 'prediction_forest_{classes[0]}'. {_IF_NUMBERS}"
            )
        if position in found.setdefault(learner, {}):
            raise InputError(f"the column {column!r} repeats a class of the learner {learner!r}.")
        for row in rows[(chances < 0) | (chances > 1)]:
            raise InputError(f"{column!r} is no probability in data row {row + 1}. {_IF_NUMBERS}")
        found[learner][position] = chances
        sources[learner] = column
    for learner, known in found.items():
        if len(known) == 1 and len(classes) == 2:
            ((position, chances),) = known.items()
            column = sources[learner]
            _check_direction(column, chances, table.target[rows] == position, classes[1 - position])
            table.notes.append(f"{column!r} is read as the probability of {classes[position]!r}.")
    whole = [_completed(learner, known, classes, rows) for learner, known in found.items()]
    return tuple(found), np.stack(whole, axis=1)


def _check_direction(column: str, chances: Floats, is_class: Mask, other: str) -> None:
    """A learner called `model_0` looks like `model` on the class 0, which would turn it over."""
    if is_class.all() or not is_class.any() or chances[is_class].mean() >= chances.mean():
        return
    if Target(chances, has_classes=False).differs_by(is_class.astype(np.int64)):
        raise InputError(
            f"{column!r} is higher in rows of the class {other!r}, and its name says that it is "
            f"the other class's probability. If it is that of {other!r}, call it "
            f"'{column}_{other}'. If not, add a column for {other!r} too."
        )


def _parts(name: str, classes: tuple[str, ...]) -> tuple[str, int]:
    """Split a name before the longest ending that is a class."""
    for cut in re.finditer(r"(?<=.)(_|[-. :](?<!\d\.))", name):
        if (position := find_class(classes, name[cut.end() :])) is not None:
            return name[: cut.start()], position
    return name, 1


def _completed(name: str, known: dict[int, Floats], classes: tuple[str, ...], rows: Ints) -> Floats:
    if len(classes) == 2:
        known = {1 - position: 1 - chances for position, chances in known.items()} | known
    for label in (label for position, label in enumerate(classes) if position not in known):
        raise InputError(f"it has no column 'prediction_{name}_{label}'. Add it, if only as 0.")
    chances = np.column_stack([known[position] for position in range(len(classes))])
    totals: Floats = chances.sum(axis=1)
    for odd in np.flatnonzero(np.abs(totals - 1) > _ROUNDING):
        raise InputError(
            f"the probabilities of {name!r} add up to {totals[odd]:.3g} in data row {rows[odd] + 1}"
            ", and must add up to 1. A column's name ends in its class, so no learner's name may."
        )
    return chances / totals[:, None]
