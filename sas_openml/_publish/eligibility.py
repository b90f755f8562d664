"""Which of a run's results OpenML can take, and their predictions."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from sas_openml._core.errors import InputError
from sas_openml._store import RunFolder
from sas_openml._store.manifest import DatasetRecord


def refusal(record: DatasetRecord, results: pd.DataFrame) -> str | None:
    """Say why a dataset's results may not be uploaded. `results` are its own rows."""
    origin = record.origin
    if record.error or origin is None:
        return f"it could not be run ({record.error})"
    if origin.kind != "openml":
        return "it is no OpenML task"
    if record.is_frozen:
        return "it was judged on a frozen matrix; upload the run that filled the matrix"
    if not origin.all_folds:
        return "it was run on only some of the task's folds; run it again without --folds"
    if not origin.all_rows:
        return "it was run on a sample of the rows; run it again without --max-rows"
    if left := sum(not fold.finished for fold in record.folds):
        return f"{left} of its {len(record.folds)} folds have not finished; run it again to resume"
    if len(failed := results.loc[results["status"] != "ok", "method"].unique()):
        return f"it has failures ({', '.join(failed)}); run it again, or without them"
    tested = results.drop_duplicates(["repeat", "fold"])["n_test"].sum()
    if tested != origin.facts.get("test_rows"):
        return "some of the task's test rows have no prediction, because they have no target"
    return None


def predictions(run: RunFolder, dataset: str) -> Iterator[tuple[str, int, pd.DataFrame]]:
    """Yield each method's label, seed and predictions for all folds. Never the oracle's."""
    record = run.manifest.datasets[dataset]
    rows = pd.concat(
        run.choices(dataset, fold).assign(repeat=fold.repeat, fold=fold.fold)
        for fold in record.folds
    )
    labels = [label for label, method in run.manifest.methods.items() if method.kind != "oracle"]
    columns = ["repeat", "fold", "row_id", "prediction", "truth"]
    columns += [f"probability_{label}" for label in record.classes]
    if record.classes:  # as positions among the classes
        rows = rows.assign(**{key: rows[key].cat.codes for key in ("prediction", "truth")})
    assert record.origin is not None
    for (label, seed), own in rows[rows["method"].isin(labels)].groupby(["method", "seed"]):
        table = own[columns].astype({"row_id": "int64", "prediction": float, "truth": float})
        if len(table) != record.origin.facts["test_rows"] or not np.isfinite(table).all(axis=None):
            raise InputError(
                f"{label!r} lacks predictions on {dataset!r}. Run the experiment again to mend it."
            )
        yield label, int(seed), table.sort_values(columns[:3], ignore_index=True)
