"""One split of a table, as learners get it, and a portfolio's columns on it."""

import importlib
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from sas_openml._config.experiment import Entry
from sas_openml._config.spec import Spec
from sas_openml._core.encoding import encode, learn_categories
from sas_openml._core.splits import Splitter
from sas_openml._core.task import Regression
from sas_openml._portfolio import Bag, Training, TrainingProtocol, resolve_learner
from sas_openml._sources.tables.columns import ColumnTypes


@dataclass(frozen=True)
class Fold:
    training: Training
    X_test: np.ndarray
    y_test: np.ndarray

    @classmethod
    def of(cls, X: np.ndarray, y: np.ndarray, labels: list[int], is_train: np.ndarray) -> "Fold":
        training = Training(X[is_train], y[is_train], labels, Splitter(int(is_train.sum())))
        return cls(training, X[~is_train], y[~is_train])

    def fill(self, name: str, protocol: str = "crossfit") -> tuple[Bag, np.ndarray, float]:
        """Return a fitted learner, its unseen predictions, and the CPU seconds that they took."""
        parts = TrainingProtocol(protocol, 5).parts(self.training.splitter, seed=0)
        spec, start = learner(name), time.process_time()
        return *self.training.bag(spec, parts, seed=0), time.process_time() - start

    def mae(self, predictions: np.ndarray) -> float:
        return float(np.abs(predictions - self.y_test).mean())


def learner(name: str) -> Spec:
    spec = resolve_learner(Entry(name=name, label=name), Regression())
    # torch's optimisers import its compiler when first used.
    for module in (*spec.modules, *["torch._dynamo"] * ("torch" in spec.modules)):
        importlib.import_module(module)
    return spec


def of_predictions(table: pd.DataFrame) -> Fold:
    """One-hot columns, named `column=label`, are folded back into categories."""
    names = table.columns.drop(["target", "split", *table.filter(regex="^prediction_")])
    groups = names.to_series().groupby(names.str.split("=").str[0], sort=False)
    blocks = [table[group].to_numpy(float) for _, group in groups]
    X = np.column_stack([block.argmax(1) if block.shape[1] > 1 else block for block in blocks])
    labels = [at for at, block in enumerate(blocks) if block.shape[1] > 1]
    return Fold.of(X, table.target.to_numpy(float), labels, (table.split == "train").to_numpy())


def of_table(path: Path, target: str, rows: int | None = None) -> Fold:
    """Shuffle, keep at most `rows`, and test on a fifth."""
    table = pd.read_parquet(path).sample(frac=1, random_state=0)[:rows]
    y = table.pop(target).to_numpy(float)
    features = ColumnTypes.learn(table).apply(table)
    categories = learn_categories(features)
    labels = [features.columns.get_loc(name) for name in categories]
    return Fold.of(encode(features, categories), y, labels, np.arange(len(y)) < 0.8 * len(y))


def single_best(table: pd.DataFrame) -> tuple[str, float]:
    """Return the learner that is best on a predictions table's training rows, and its test MAE."""
    errors = table.filter(regex="^prediction_").sub(table.target, axis=0).abs().astype(float)
    means = errors.groupby(table.split).mean()
    best = means.loc["train"].idxmin()
    return best.removeprefix("prediction_"), means.loc["test", best]
