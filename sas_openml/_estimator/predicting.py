"""Answer a file of any length, some rows at a time."""

from pathlib import Path

import numpy as np
import pandas as pd

from sas_openml._config.table_source import TableSource
from sas_openml._core.arrays import Floats
from sas_openml._core.files import replacing
from sas_openml._core.text import spreadsheet_safe
from sas_openml._estimator.features import Drift
from sas_openml._estimator.model import SelectorModel
from sas_openml._sources.tables.new_rows import read_new_rows

_BATCH_ROWS = 8192


def predict_file(
    model: SelectorModel, source: TableSource, to: Path, *, explained: bool = False
) -> Drift:
    """Write a CSV file with a row for each of the source's, and return how those differed."""
    features, deployed, drift = model._features, model._deployed, Drift(model._features)

    def answers(X: Floats) -> pd.DataFrame:
        if explained:
            table = model._explainer(X).drop(columns="neighbours", errors="ignore")
            return table[["prediction", *table.columns.drop("prediction")]]
        predictions, choices = deployed.answers(X)
        chosen = {} if choices is None else {"learner": np.array(deployed.labels)[choices]}
        columns = deployed.columns(predictions)
        return pd.DataFrame({"prediction": columns["prediction"], **chosen, **columns})

    with replacing(to) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        spreadsheet_safe(answers(np.empty((0, len(features.names))))).to_csv(file, index=False)
        for typed in read_new_rows(source, features.types):
            matrix = drift.encode(typed)
            for start in range(0, len(matrix), _BATCH_ROWS):
                table = answers(matrix[start : start + _BATCH_ROWS])
                spreadsheet_safe(table).to_csv(file, index=False, header=False)
    return drift
