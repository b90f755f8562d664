"""The training rows behind one of a run's datasets."""

import pandas as pd

from sas_openml._core.dataset import Dataset
from sas_openml._core.encoding import encoded_texts
from sas_openml._core.errors import InputError
from sas_openml._core.matrix import Matrix
from sas_openml._core.pretrained import encoder_id
from sas_openml._core.scenario import Rows, Scenario
from sas_openml._estimator.judged_log import judged_log
from sas_openml._store import RunFolder


def rows_of(run: RunFolder, name: str, notes: list[str]) -> Dataset:
    """Return the table or the log that a run judged. What the user should know goes to `notes`."""
    record = run.dataset(name)
    if record.provenance.learners:
        dataset = run.stored_dataset(name) or _gathered_from(run.matrix(name))
        n_rows = len(dataset.target)
        if n_rows < record.n_rows:
            notes.append(f"The run folder holds {n_rows:,} of {record.n_rows:,} rows.")
    else:
        dataset = judged_log(run, name, notes)
    _check_encoder(dataset.encoder, record.encoder_id)
    return dataset


def _check_encoder(encoder: str | None, judged_id: str | None) -> None:
    if encoder and judged_id and encoder_id(encoder) != judged_id:
        raise InputError(
            f"the encoder {encoder!r} has changed since the run. Restore it, or run the "
            "experiment again."
        )


def _gathered_from(matrix: Matrix) -> Dataset:
    """Put a table together from the folds that hold its rows.

    This is for a run that never had the table: one on a frozen matrix, or of an early format.
    """
    scenarios = [fold.scenario for fold in matrix.folds]
    texts = encoded_texts(scenarios[0].feature_names)
    if texts:  # each fold has its own axes for a text, and no new text could be put on them
        raise InputError(
            f"the run holds the free text of {texts[0]!r} only as numbers, from which no model can "
            "be fitted. Fit the table itself with --table, or a run on that table."
        )
    sides = [_decoded(rows, one) for one in scenarios for rows in (one.train, one.test)]
    # `first` skips gaps, so a label that one fold did not know comes from another.
    whole = pd.concat(sides).groupby(level=0).first()
    last = scenarios[-1]
    features = whole["features"].astype(dict.fromkeys(last.categories, "category"))
    others = {name: column.to_numpy() for name, column in whole["others"].items()}
    return Dataset(
        name=matrix.name,
        origin=matrix.origin,
        features=features.reset_index(drop=True),
        rows=Rows.unencoded(whole.index.to_numpy(), **others),
        classes=last.classes,
    )


def _decoded(rows: Rows, scenario: Scenario) -> pd.DataFrame:
    """Return rows by their id, with their "features", as labels again, and their "others"."""
    features = pd.DataFrame(rows.X, index=rows.row_ids, columns=scenario.feature_names)
    for name, labels in scenario.categories.items():
        features[name] = features[name].map(dict(enumerate(labels))).astype("str")
    arrays = {"target": rows.target, "groups": rows.groups, "times": rows.times}
    known = {name: array for name, array in arrays.items() if array is not None}
    others = pd.DataFrame(known, index=features.index)
    return pd.concat({"features": features, "others": others}, axis="columns")
