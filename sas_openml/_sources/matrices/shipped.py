"""Keep a matrix without its data, so that the package may ship it, and make it whole again.

`NAME.parquet` has each fold's row numbers and the learners' predictions. `NAME.json` has the
learners' times and prices, and the matrix's id. The features and the target are read from the
table's own source, and the id proves that they are those which the learners had.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel

from sas_openml._config.table_source import TableSource
from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.dataset import Dataset, Origin
from sas_openml._core.encoding import Encoding, texts_of
from sas_openml._core.errors import InputError, describe
from sas_openml._core.identical import identical_rows, splittable
from sas_openml._core.matrix import FitRecord, Fold, Matrix, Provenance
from sas_openml._core.scenario import Rows, Scenario
from sas_openml._sources.tables.roles import opened
from sas_openml._sources.tables.rows import take

_REINSTALL = "Install sas-openml again."


class _Description(BaseModel):
    """The contents of `NAME.json`."""

    id: str
    origin: Origin
    provenance: Provenance
    folds: list[dict[str, FitRecord]]
    """For each fold, how each learner fared."""


def rounded(matrix: Matrix) -> Matrix:
    """Return the matrix with its predictions rounded to float32, which halves their size."""

    def round_side(rows: Rows) -> Rows:
        assert rows.predictions is not None
        return rows.with_predictions(rows.predictions.astype(np.float32).astype(np.float64))

    folds = []
    for fold in matrix.folds:
        train = round_side(fold.scenario.train)
        test = round_side(fold.scenario.test)
        folds.append(replace(fold, scenario=replace(fold.scenario, train=train, test=test)))
    return replace(matrix, folds=tuple(folds))


def write_shipped(matrix: Matrix, folder: Path) -> None:
    """Write a `rounded` matrix's two files. `read_shipped` refuses them if they lose anything."""
    sides = []
    for number, fold in enumerate(matrix.folds):
        scenario = fold.scenario
        for is_test, rows in ((False, scenario.train), (True, scenario.test)):
            side = pd.DataFrame(rows.predictions, columns=scenario.algorithms, dtype=np.float32)
            sides.append(side.assign(fold=number, is_test=is_test, row_id=rows.row_ids))
    table = pa.Table.from_pandas(pd.concat(sides), preserve_index=False)
    # Floats compress once their like bytes lie together, and row numbers as their differences.
    encodings = dict.fromkeys(matrix.algorithms, "BYTE_STREAM_SPLIT")
    encodings |= dict.fromkeys(["fold", "row_id"], "DELTA_BINARY_PACKED")
    folder.mkdir(parents=True, exist_ok=True)
    pq.write_table(
        table.replace_schema_metadata(),
        folder / f"{matrix.name}.parquet",
        use_dictionary=False,
        column_encoding=encodings,
        compression="zstd",
        compression_level=15,
    )

    about = _Description(
        id=matrix.id,
        origin=matrix.origin.model_copy(update={"column_types": None}),  # they may quote cells
        provenance=matrix.provenance,
        folds=[fold.learners for fold in matrix.folds],
    )
    text = about.model_dump_json(indent=1)
    (folder / f"{matrix.name}.json").write_text(f"{text}\n", encoding="utf-8")


def read_shipped(folder: Path, source: TableSource) -> Matrix:
    """Join the predictions in `folder` to their table, which may have to be downloaded."""
    name = str(source.name)
    try:
        about = _Description.model_validate_json((folder / f"{name}.json").read_bytes())
        with pq.ParquetFile(folder / f"{name}.parquet") as file:
            shipped = file.read().to_pandas()
    except (OSError, ValueError) as error:
        raise InputError(
            f"the predictions for {name!r} cannot be read ({describe(error)}). {_REINSTALL}"
        ) from None

    dataset = _read_rows(source, np.unique(shipped["row_id"]), about.origin)
    folds = [
        _fold(dataset, number, shipped[shipped["fold"] == number], learners)
        for number, learners in enumerate(about.folds)
    ]
    matrix = Matrix(name, dataset.origin, tuple(folds), about.provenance)
    if matrix.id != about.id:
        raise InputError(
            f"{source.path} and the predictions for {name!r} do not make the published matrix: "
            f"its id is {matrix.id}, not {about.id}. {_REINSTALL}"
        )
    return matrix


def _read_rows(source: TableSource, row_ids: Ints, origin: Origin) -> Dataset:
    """Read the rows by their numbers, since another NumPy may draw another sample from a seed."""
    name = str(source.name)
    with opened(source, source.target, name, has_classes=False) as table:
        target = table.target[row_ids]
        groups = table.groups(row_ids)
        features = take(table.features(), row_ids)
        if texts_of(features):
            raise InputError("it has free text, whose features differ between processors.")
    if groups is None:
        groups = splittable(identical_rows(features, target), features, target)
    origin = origin.model_copy(update={"column_types": table.types.to_json()})
    return Dataset(name, origin, features, Rows.unencoded(row_ids, target=target, groups=groups))


def _fold(
    dataset: Dataset, number: int, shipped: pd.DataFrame, learners: dict[str, FitRecord]
) -> Fold:
    """Encode a fold's rows as a run does, and put the `shipped` predictions beside them."""
    positions = np.searchsorted(dataset.rows.row_ids, shipped["row_id"])
    is_test = shipped["is_test"].to_numpy()
    features = dataset.features.iloc[positions]
    encoding = Encoding(features[~is_test])
    predictions: Floats = shipped[list(learners)].to_numpy(np.float64)
    encoded = dataset.rows.take(positions).with_features(encoding(features))
    rows = encoded.with_predictions(predictions)
    scenario = Scenario(
        repeat=0,
        fold=number,
        algorithms=tuple(learners),
        feature_names=tuple(encoding.names),
        train=rows.take(np.flatnonzero(~is_test)),
        test=rows.take(np.flatnonzero(is_test)),
        categories=encoding.categories,
    )
    return Fold(scenario, learners)
