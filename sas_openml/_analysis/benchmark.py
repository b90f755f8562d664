"""Read what was published of a suite, which is its matrices' ids and the results on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd

from sas_openml._analysis.comparison import against, with_holm
from sas_openml._analysis.pooling import Pairs, by_dataset, pooled
from sas_openml._analysis.published import PUBLISHED
from sas_openml._analysis.question import GROUPS
from sas_openml._config.experiment import Experiment
from sas_openml._config.table_source import TableSource
from sas_openml._core.errors import InputError
from sas_openml._core.files import has_output, replacing_output
from sas_openml._core.kinds import Kind
from sas_openml._core.matrix import Matrix
from sas_openml._core.scores import SINGLE_BEST, per_dataset
from sas_openml._core.seeds import digest, hash_array
from sas_openml._store import RunFolder
from sas_openml._store.layout import TABLES, read_table, typed_table
from sas_openml._store.manifest import DatasetRecord, FoldRecord, Manifest

SUITES = {"r24": ("absolute", "squared"), "lab12": ("absolute",)}
"""Each published suite, with the losses that it is published for."""
_FURTHER_TABLES = ("gains", "price_curves")
"""What a report needs of the published methods, besides their results."""


def identity(matrix: Matrix) -> dict[str, str]:
    """Return a matrix's row of `matrices.csv`.

    `rows` is a hash of the data and its splits. Unlike the matrix's id, it does not depend on the
    learners' predictions, and so is the same on every processor.
    """
    hashes = []
    for fold in matrix.folds:
        for side in (fold.scenario.train, fold.scenario.test):
            arrays = (side.row_ids, side.X, side.target)
            hashes.append([hash_array(array) for array in arrays if array is not None])
    return {
        "dataset": matrix.name,
        "matrix": matrix.id,
        "rows": digest(hashes),
        "learners": " ".join(matrix.algorithms),
    }


@dataclass(frozen=True)
class Benchmark:
    """A published suite, under one loss."""

    suite: str
    loss: str
    matrices: pd.DataFrame
    """The `identity` of each matrix, by dataset."""
    results: pd.DataFrame

    @classmethod
    def load(cls, suite: str, loss: str) -> "Benchmark":
        """Read the tables that come with the package."""
        if loss not in SUITES[suite]:
            losses = " and ".join(SUITES[suite])
            raise InputError(f"{suite} is published for {losses}, not for {loss!r}.")
        path = published_folder(suite) / loss / "results.csv"
        results = pd.read_csv(path, engine="pyarrow")  # which reads every digit
        return cls(suite, loss, published_matrices(suite), results)

    def is_published(self, matrix: Matrix) -> bool:
        """Tell whether the published results are of this very matrix."""
        return bool(matrix.id == self.matrices.at[matrix.name, "matrix"])

    def check(self, matrix: Matrix) -> None:
        """Refuse a matrix that poses another problem than the published one of its name."""
        suite = self.suite
        published = self.matrices.loc[matrix.name]
        given = identity(matrix)
        if given["learners"] != published["learners"]:
            problem = f"the learners {given['learners']}, where {suite} has {published['learners']}"
        elif given["rows"] != published["rows"]:
            problem = (
                f"other rows or folds than in {suite}: it is unfinished, or was filled with "
                "another --seed, --folds or --max-rows"
            )
        else:
            return
        raise InputError(f"the matrix {matrix.name!r} has {problem}. {ways_to_matrices(suite)}")

    def put_beside(self, entry: RunFolder) -> None:
        """Copy into an entry's folder the published results on its datasets, for its reports."""
        source = published_folder(self.suite) / self.loss
        manifest = Manifest.read(source)
        manifest.datasets = {name: manifest.datasets[name] for name in entry.manifest.datasets}
        manifest.methods = {
            label: method
            for label, method in manifest.methods.items()
            if label not in entry.manifest.methods  # it was run again
        }
        tables = {name: read_table(source / f"{name}.parquet") for name in _FURTHER_TABLES}
        tables["results"] = self.results
        with replacing_output(entry.directory / PUBLISHED, PUBLISHED) as scratch:
            (scratch / "run.json").write_text(manifest.model_dump_json(indent=1), encoding="utf-8")
            for name, columns in TABLES.items():
                table = typed_table(tables.get(name, []), columns)
                table = table[table["dataset"].isin(manifest.datasets)]
                table.to_parquet(scratch / f"{name}.parquet", index=False)


def remove_published(entry: Path) -> None:
    """Undo `Benchmark.put_beside`."""
    if has_output(entry / PUBLISHED, PUBLISHED):
        with replacing_output(entry / PUBLISHED, PUBLISHED):
            pass  # they are replaced by nothing


def publish_results(run: RunFolder, suite: str, folder: Path) -> None:
    """Write what `Benchmark` reads of a finished run under one loss."""
    folder.mkdir(parents=True, exist_ok=True)
    results = run.results().dropna(axis="columns", how="all")
    results.to_csv(folder / "results.csv", index=False)
    for name in _FURTHER_TABLES:
        run.table(name).to_parquet(folder / f"{name}.parquet", index=False, compression="zstd")

    # No path is kept, and nothing that says how the tables were sampled: the ids settle that.
    no_paths = dict.fromkeys(["matrix", "tables", "module_folders"], ())
    no_sampling = dict.fromkeys(["folds", "max_rows"])
    changes = {
        "experiment": run.manifest.experiment | no_paths | no_sampling | {PUBLISHED: suite},
        "datasets": {name: _bare(record) for name, record in run.manifest.datasets.items()},
    }
    manifest = run.manifest.model_copy(update=changes)
    text = manifest.model_dump_json(indent=1)
    (folder / "run.json").write_text(f"{text}\n", encoding="utf-8")


def _bare(record: DatasetRecord) -> DatasetRecord:
    """Keep only what shows that an entry had the same matrix, folds and measure."""
    folds = [
        FoldRecord(repeat=fold.repeat, fold=fold.fold, finished=fold.finished)
        for fold in record.folds
    ]
    return DatasetRecord(loss=record.loss, matrix=record.matrix, folds=folds).under(record.scale)


def ways_to_matrices(suite: str) -> str:
    """Return the advice for someone whose matrices are not the suite's."""
    return (
        f"`sas-openml enter {suite}` takes the published matrices, and `sas-openml run {suite}` "
        "fills your own."
    )


def published_matrices(suite: str) -> pd.DataFrame:
    """Return the `identity` of each of a suite's matrices, by dataset."""
    return pd.read_csv(published_folder(suite) / "matrices.csv", dtype=str, index_col="dataset")


def published_folder(suite: str) -> Path:
    return Path(str(files(f"sas_openml._{suite}")))


def suite_tables(suite: str) -> dict[str, TableSource]:
    """Return where each of a suite's tables comes from, by its name."""
    experiment = Experiment.from_yaml(str(files("sas_openml._experiments") / f"{suite}.yaml"))
    return {str(table.name): table for table in experiment.tables}


def relative_scores(results: pd.DataFrame) -> pd.DataFrame:
    """Return `per_dataset`, with `price` in percent of the time that all learners take for a row.

    A share of the learners' time, unlike seconds, can be compared between machines.
    """
    keys = ["dataset", "method"]
    seconds = pooled(results, keys, ["serve_seconds"])
    scores = per_dataset(results).join(seconds, on=keys)
    learners = scores[scores["kind"] == Kind.LEARNER]
    seconds_of_all = learners.groupby("dataset")["serve_seconds"].sum()
    price = 100 * scores["serve_seconds"] / scores["dataset"].map(seconds_of_all)
    scores["price"] = price.mask(scores["kind"] == Kind.ORACLE)
    return scores


def standings(scores: pd.DataFrame) -> pd.DataFrame:
    """Return one row for each method of `relative_scores`, by kind and then by mean gain."""
    scores = scores[scores["kind"] != Kind.LEARNER]
    table = scores.groupby("method", sort=False).agg(
        kind=("kind", "first"),
        worst=("improvement", "min"),
        price=("price", "median"),
        failed=("failed", "sum"),
    )
    tests = []
    for _, family in table.drop(SINGLE_BEST, errors="ignore").groupby("kind"):
        tests.append(_duels(scores, [(method, SINGLE_BEST) for method in family.index]))
    table = table.join(pd.concat(tests).drop(columns="against"))

    table.loc[SINGLE_BEST, ["mean", "median"]] = 0
    table.loc[table["kind"] == Kind.ORACLE, ["p_value", "p_holm"]] = np.nan
    # A mean over the datasets that it survived would flatter a method.
    table.loc[table["failed"] > 0, ["mean", "mean_low", "mean_high", "median", "worst"]] = np.nan

    order = table.assign(kind=table["kind"].map(GROUPS.index), mean=-table["mean"])
    order = order.sort_values(["kind", "mean"], kind="stable")
    return table.loc[order.index]


def duels_of(scores: pd.DataFrame, method: str, rivals: Sequence[str]) -> pd.DataFrame:
    """Test `method` against each rival, as one family of tests with a row for each rival."""
    return _duels(scores, [(method, rival) for rival in rivals]).set_index("against")


def _duels(scores: pd.DataFrame, pairs: Pairs) -> pd.DataFrame:
    # Each cost is in percent of its own single best's, so two fills of a table can meet.
    costs = 100 - by_dataset(scores, "improvement")
    rows = [
        {"method": method, "against": other, **against(costs, method, other)}
        for method, other in pairs
    ]
    return with_holm(pd.DataFrame(rows)).set_index("method")
