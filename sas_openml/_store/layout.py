"""Where each file lies in a run folder, and the columns of its tables."""

from pathlib import Path
from typing import Any

import pandas as pd
from pyarrow.parquet import ParquetFile

from sas_openml._core.errors import InputError
from sas_openml._core.text import slug
from sas_openml._store.artefacts import Store

# One row per dataset, fold, seed and learner or method.
RESULT_COLUMNS = {
    "dataset": "str",
    "repeat": "int64",
    "fold": "int64",
    "seed": "int64",
    "method": "str",
    "kind": "str",
    "status": "str",
    "n_test": "int64",
    "cost": "float64",
    "mae": "float64",
    "rmse": "float64",
    "r2": "float64",
    "selection_accuracy": "float64",
    "improvement": "float64",
    "gap_closed": "float64",
    "fit_seconds": "float64",
    "predict_seconds": "float64",
    "error": "str",
    "measure": "str",
    # The cost in the measure's own direction: accuracy, where `cost` is its negative.
    "score": "float64",
    "serve_seconds": "float64",
    "price": "float64",
    "solved": "float64",
    "accuracy": "float64",
    "log_loss": "float64",
    "auc": "float64",
    "improvement_unit": "str",
}

# Is a method's gain over the single best more than noise? One row per dataset and method.
GAIN_COLUMNS = {
    "dataset": "str",
    "method": "str",
    "kind": "str",  # selector, combiner, or control: a selector trained on shuffled features
    "improvement": "float64",
    "low": "float64",  # 95% interval over the test rows, or over their groups
    "high": "float64",
    "p_value": "float64",
    "p_holm": "float64",  # corrected for the number of methods of its kind on the dataset
    "improvement_unit": "str",
}

# How each learner's score grows with its training rows, on a dataset's first fold.
CURVE_COLUMNS = {
    "dataset": "str",
    "learner": "str",
    "rows": "int64",
    "train_score": "float64",
    "validation_score": "float64",
}

# What a selector would cost if it weighed each algorithm's price. One row per fold and weight.
PRICE_COLUMNS = {
    "dataset": "str",
    "repeat": "int64",
    "fold": "int64",
    "seed": "int64",
    "method": "str",
    "weight": "float64",
    "cost": "float64",
    "score": "float64",
    "serve_seconds": "float64",
    "price": "float64",
}

TABLES = {
    "results": RESULT_COLUMNS,
    "gains": GAIN_COLUMNS,
    "learning_curves": CURVE_COLUMNS,
    "price_curves": PRICE_COLUMNS,
}


def curve_rows(store: Store, dataset: str, keys: dict[str, str]) -> list[dict[str, Any]]:
    """Return the rows of the learning curves whose store keys are given by learner."""
    return [
        {"dataset": dataset, "learner": learner} | point
        for learner, key in keys.items()
        for point in store.get(key).meta.get("points", ())
    ]


def typed_table(rows: pd.DataFrame | list[dict[str, Any]], columns: dict[str, str]) -> pd.DataFrame:
    """Return just these columns. One that `rows` lack is empty."""
    return pd.DataFrame(rows, columns=list(columns)).astype(columns)


def choices_path(directory: Path, dataset: str, repeat: int, fold: int) -> Path:
    """Return the file that has a row for each of a fold's test rows, methods and seeds.

    Its columns are `seed`, `method`, `row_id`, `choice`, `cost`, `prediction` and `truth`.
    `choice` is an algorithm's name, and is empty for a combiner. The last two are empty where costs
    were measured. For classes they are labels, beside a `probability_<class>` for each.
    """
    return directory / "choices" / slug(dataset) / f"repeat{repeat}-fold{fold}.parquet"


def read_table(path: Path, columns: list[str] | None = None) -> pd.DataFrame:
    """Read one of a run's Parquet files. One that cannot be read raises `InputError`."""
    try:
        with ParquetFile(path) as file:  # several times quicker to open than through pandas
            return file.read(columns, use_threads=False).to_pandas(use_threads=False)
    except (OSError, ValueError):
        raise InputError(
            f"{path} is missing or damaged. Run the experiment again to mend it."
        ) from None
