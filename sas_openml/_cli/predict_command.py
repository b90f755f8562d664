"""The `predict` command: answer a file of new rows with a model."""

from argparse import Namespace
from pathlib import Path

import pandas as pd
from pydantic import ValidationError

from sas_openml._cli.messages import as_plain_messages, tell
from sas_openml._cli.settings import given_flags
from sas_openml._config.experiment import explain
from sas_openml._config.plugin_folders import importing_from
from sas_openml._config.table_source import TableSource
from sas_openml._core.arrays import Floats
from sas_openml._core.errors import InputError
from sas_openml._core.text import printable
from sas_openml._estimator.model_folder import FILES, ModelFolder
from sas_openml._estimator.predicting import write_predictions


def predict(arguments: Namespace) -> int:
    """Write an answer for each new row, and say how those rows differed from the training rows."""
    source = _new_rows(arguments)
    folder = ModelFolder.open(arguments.model)
    inputs = [arguments.path, *(arguments.model / name for name in FILES)]
    _check_destination(arguments.to, inputs)
    with as_plain_messages(), importing_from(folder.about.recipe.plugin_folders):
        model = folder.model()

        def answers(X: Floats) -> pd.DataFrame:
            table = model.table(X, explained=arguments.explain)
            return table.drop(columns="neighbours", errors="ignore")  # its cells are arrays

        drift = write_predictions(
            model.featurizer,
            answers,
            source,
            arguments.to,
            keep=arguments.keep or (),
            allow_odd=arguments.allow_odd,
        )
    tell(drift.notes())
    print(printable(f"{arguments.to}: {drift.n_rows:,} rows."))
    return 0


def _new_rows(arguments: Namespace) -> TableSource:
    given = given_flags(arguments)
    options = {key: value for key, value in given.items() if key in TableSource.model_fields}
    try:
        return TableSource(**options)
    except ValidationError as error:
        raise InputError(explain(error, (TableSource,))) from None


def _check_destination(to: Path, inputs: list[Path]) -> None:
    for path in inputs:
        # A hard link, or a disk that ignores case, gives one file two paths.
        is_alias = to.exists() and path.exists() and to.samefile(path)
        if is_alias or to.resolve() == path.resolve():
            raise InputError(f"--to would overwrite {path}. Choose another name.")
    if to.is_dir():
        raise InputError(f"{to} is a folder. Name a file, such as {to / 'predictions.csv'}.")
