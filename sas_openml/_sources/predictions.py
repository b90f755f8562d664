"""A table that brings its own learners' predictions, as one scenario."""

from pathlib import Path

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.cells import Mark, as_text
from sas_openml._core.column_kind import decimal_mark
from sas_openml._core.dataset import Origin
from sas_openml._core.encoding import encode, learn_categories
from sas_openml._core.errors import InputError
from sas_openml._core.experiment import Experiment
from sas_openml._core.scenario import Matrices, Rows, Scenario
from sas_openml._sources.files import blaming, existing, read_file
from sas_openml._sources.names import find_column
from sas_openml._sources.rows import read_features, read_numbers, usable_rows

_PREFIX = "prediction_"


def load_predictions(path: Path, name: str, experiment: Experiment) -> Matrices:
    existing(path)
    with blaming(path):
        table = read_file(path, "target")
        frame, notes = table.frame.reset_index(drop=True), list(table.notes)
        columns = [str(column).strip() for column in frame.columns]
        target_at, split_at = (find_column(columns, role, role) for role in ("target", "split"))
        learners = _learners(columns)
        decimal = decimal_mark(frame, expect_point=table.expect_point)

        target = read_numbers(frame.iloc[:, target_at], "target", decimal)
        rows = usable_rows(target, name, experiment, notes)
        train, test = _sides(frame.iloc[:, split_at], rows)
        predictions = np.column_stack(
            [_predictions(frame.iloc[:, at], rows, decimal) for at in learners.values()]
        )
        used = {target_at, split_at, *learners.values()}
        kept = [position for position in range(len(columns)) if position not in used]
        features = read_features(frame.iloc[:, kept], notes, decimal)

    categories = learn_categories(features.iloc[train])

    def side(rows: Ints) -> Rows:
        X = encode(features.iloc[rows], categories)
        return Rows.from_predictions(X, target[rows], predictions[rows], rows, None)

    scenario = Scenario(0, 0, tuple(learners), tuple(features), side(train), side(test), categories)
    origin = Origin(
        kind="predictions",
        location=str(path),
        target=columns[target_at],
        all_rows=len(rows) == np.isfinite(target).sum(),
        notes=tuple(notes),
    )
    return Matrices(name, origin, (scenario,))


def _learners(columns: list[str]) -> dict[str, int]:
    """Return the position of each learner's predictions."""
    learners: dict[str, int] = {}
    for position, column in enumerate(columns):
        if column.lower().startswith(_PREFIX):
            learner = column[len(_PREFIX) :]
            if not learner or learner in learners:
                raise InputError(f"the column {column!r} needs a learner's name of its own.")
            learners[learner] = position
    if not learners:
        raise InputError(
            f"it needs one '{_PREFIX}<learner>' column for each learner, and has none."
        )
    return learners


def _sides(column: pd.Series, rows: Ints) -> tuple[Ints, Ints]:
    labels = as_text(column.iloc[rows]).fillna("").str.lower()
    if (odd := ~labels.isin(["train", "test"])).any():
        raise InputError(
            f"the 'split' column must say train or test, but its data row {odd.idxmax() + 1} "
            f"has {labels[odd].iloc[0][:60]!r}."
        )
    for side in ("train", "test"):
        if not (labels == side).any():
            raise InputError(f"none of the {len(rows):,} rows in use has {side!r} as its 'split'.")
    is_train = (labels == "train").to_numpy()
    return rows[is_train], rows[~is_train]


def _predictions(column: pd.Series, rows: Ints, decimal: Mark | None) -> Floats:
    values = read_numbers(column, "column", decimal)
    if len(gaps := rows[~np.isfinite(values[rows])]):
        raise InputError(
            f"the column {column.name!r} is empty or infinite in {len(gaps):,} rows, first in "
            f"data row {gaps[0] + 1}. Every learner needs a prediction for every row."
        )
    return values
