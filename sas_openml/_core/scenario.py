"""One outer fold as a selection problem: encoded rows, with each algorithm's cost on each.

`Rows` is the one encoded form of training and test rows. Learners add its columns, and methods
learn from it.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sas_openml._core.arrays import Floats, Ints, Mask
from sas_openml._core.loss import ABSOLUTE, Loss, Measure, usual_loss
from sas_openml._core.printing import with_shapes
from sas_openml._core.seeds import hash_array
from sas_openml._core.splits import Splitter
from sas_openml._core.task import Task, task_of

PENALTY = 10.0
"""In ASlib, an unsolved run costs this many cutoffs."""
_BY_ALGORITHM = ("costs", "predictions", "prices", "observed")
_NOT_BY_ROW = ("loss", "mean_prices")


@dataclass(frozen=True)
class Rows:
    """The training or the test side of a scenario, or any part of one."""

    X: Floats
    """Rows x features. A category is the code of its label, and a gap is NaN."""
    costs: Floats
    """Rows x algorithms. Lower is better, so a measure to maximise is negated."""
    row_ids: NDArray[Any]
    """Positions in the source from 0, or the source's own ids as a NumPy string array."""
    target: Floats | None = None
    predictions: Floats | None = None
    """Rows x algorithms, and for probabilities x classes."""
    groups: Ints | None = None
    """Rows with one code, a user's group or identical rows, stay together in splits of ours."""
    times: Ints | None = None
    """Ranks in time. Training rows come strictly before test rows."""
    prices: Floats | None = None
    """Rows x algorithms: what each answer costs in money."""
    feature_seconds: Floats | None = None
    """What a selector pays for each row's features, where ASlib's rules apply."""
    presolved: Mask | None = None
    """Whether computing the features has solved the row."""
    observed: Mask | None = None
    """Rows x algorithms: the cells that were measured, if not all. The others are estimates."""
    segments: Ints | None = None
    """A known kind of row, which is no feature. -1 is one that no training row has."""
    loss: Loss | None = None
    """What made the costs from the predictions. `for_training` sets it, and no file holds it."""
    mean_prices: Floats | None = None
    """Each algorithm's mean price for a row, in money or else in CPU seconds. Set like `loss`."""

    def __post_init__(self) -> None:
        for name, array in self.arrays().items():
            object.__setattr__(self, name, _canonical(array))

    def __repr__(self) -> str:
        return with_shapes(self)

    @classmethod
    def unencoded(cls, row_ids: NDArray[Any], **arrays: Any) -> Self:
        """Return the rows of a `Dataset`. Their `X` has no columns, nor have costs not given."""
        no_columns = np.empty((len(row_ids), 0))
        arrays.setdefault("costs", no_columns)
        return cls(X=no_columns, row_ids=row_ids, **arrays)

    @classmethod
    def from_predictions(
        cls,
        X: Floats,
        target: Floats,
        predictions: Floats,
        row_ids: Ints,
        groups: Ints | None = None,
        times: Ints | None = None,
    ) -> Self:
        """Return rows whose costs are the absolute errors, or for classes the log losses."""
        costs = usual_loss(predictions).costs(target, predictions)
        return cls(X, costs, row_ids, target, predictions, groups, times)

    @property
    def splitter(self) -> Splitter:
        """The way to hold out some of these rows, which keeps to groups, time and classes."""
        has_probabilities = self.predictions is not None and self.predictions.ndim == 3
        has_classes = has_probabilities and self.target is not None
        strata = np.asarray(self.target, int) if has_classes else None
        return Splitter(len(self.X), self.groups, self.times, strata)

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Return, by name, all that is known and has a value for each row."""
        return {
            name: value
            for name, value in vars(self).items()
            if value is not None and name not in _NOT_BY_ROW
        }

    def take(self, rows: Ints | slice) -> Self:
        """Return the rows at these positions."""
        taken: dict[str, Any] = {name: array[rows] for name, array in self.arrays().items()}
        return replace(self, **taken)

    def of_algorithms(self, columns: list[int]) -> Self:
        """Return the same rows with only these algorithms, in this order."""
        kept: dict[str, Any] = {
            name: array[:, columns]
            for name, array in self.arrays().items()
            if name in _BY_ALGORITHM
        }
        if self.mean_prices is not None:
            kept["mean_prices"] = self.mean_prices[columns]
        return replace(self, **kept)

    def with_features(self, X: Floats) -> Self:
        """Return the same rows with these encoded features."""
        return replace(self, X=X)

    def with_predictions(self, predictions: Floats) -> Self:
        """Return the same rows with these learners' predictions, and the usual costs of those."""
        return replace(self, predictions=predictions).under(usual_loss(predictions))

    def with_free_features(self) -> Self:
        """Put the rows under ASlib's rules, with features that take no time and solve nothing."""
        n_rows = len(self.costs)
        return replace(self, feature_seconds=np.zeros(n_rows), presolved=np.zeros(n_rows, bool))

    def under(self, loss: Loss) -> Self:
        """Return the same rows with the costs that `loss` gives their predictions."""
        assert self.target is not None and self.predictions is not None
        return replace(self, costs=loss.costs(self.target, self.predictions))

    def for_training(self, loss: Loss | None = None, mean_prices: Floats | None = None) -> Self:
        """Add what a method may know besides the rows. Measured costs have no loss."""
        is_measured = self.predictions is None
        return replace(self, loss=None if is_measured else loss, mean_prices=mean_prices)


def _canonical(array: NDArray[Any]) -> NDArray[Any]:
    """Sums depend on the layout and hashes on the type, and neither may depend on the source."""
    wide_type = {"f": np.float64, "i": np.int64}.get(array.dtype.kind)
    if array.dtype.kind in "OU":  # text gets the narrowest type that holds it
        array = np.array(array.tolist())
    return np.ascontiguousarray(array, wide_type)


@dataclass(frozen=True)
class Scenario:
    """The training and the test rows of one outer fold, and what their columns mean."""

    repeat: int
    fold: int
    algorithms: tuple[str, ...]
    feature_names: tuple[str, ...]
    train: Rows
    test: Rows
    categories: dict[str, list[str]] = field(default_factory=dict)
    """For each categorical feature, the label behind each code in `X`."""
    measure: Measure = ABSOLUTE.measure
    cutoff: float | None = None
    """Set where the costs are run times, of which an unsolved one costs `penalty` cutoffs."""
    classes: tuple[str, ...] = ()
    penalty: float = PENALTY

    def __repr__(self) -> str:
        return f"<Scenario {self.outline}>"

    @property
    def outline(self) -> str:
        """Its place and its sizes, in a line."""
        rows = f"{len(self.train.X):,} training and {len(self.test.X):,} test rows"
        columns = f"{len(self.feature_names):,} features, {len(self.algorithms):,} algorithms"
        return f"repeat {self.repeat}, fold {self.fold}: {rows}, {columns}, {self.measure.name}"

    @property
    def single_best(self) -> int:
        """The algorithm with the lowest mean cost on the training rows."""
        return int(self.train.costs.mean(axis=0).argmin())

    @property
    def oracle(self) -> Ints:
        """Each test row's best algorithm, and the cheapest among equals."""
        costs = self.test.costs
        prices = np.zeros_like(costs) if self.test.prices is None else self.test.prices
        best_first = np.lexsort((prices, costs))
        return best_first[:, 0]

    @property
    def task(self) -> Task:
        return task_of(self.classes) if self.has_predictions else Task()

    @property
    def has_predictions(self) -> bool:
        return self.test.predictions is not None

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Return the arrays of both sides, under names such as `train.costs`."""
        train = {f"train.{name}": array for name, array in self.train.arrays().items()}
        test = {f"test.{name}": array for name, array in self.test.arrays().items()}
        return train | test

    def only(self, algorithms: Collection[str]) -> Self:
        """Return the scenario without the algorithms that are not named."""
        columns = [number for number, name in enumerate(self.algorithms) if name in algorithms]
        if len(columns) == len(self.algorithms):
            return self
        return self._arranged(columns)

    def under(self, given: Loss | None) -> Self:
        """Judge the predictions by a loss, or by the task's default. Measured costs stay."""
        loss = self.task.loss(given)
        if loss is None:
            return self
        ranked = self.ranked() if self.classes else self  # classifiers tie often
        train = ranked.train.under(loss)
        test = ranked.test.under(loss)
        return replace(ranked, train=train, test=test, measure=loss.measure)

    def ranked(self) -> Self:
        """Put the best on the training rows first, so that no tie depends on the given order."""
        loss = self.task.default_loss
        train = self.train.under(loss) if loss else self.train
        answers = train.costs if train.predictions is None else train.predictions

        def rank(column: int) -> tuple[float, float, str, str]:
            # `fsum` is exact, so equal totals are equal in whatever order the rows come.
            cost = math.fsum(train.costs[:, column])
            price = 0.0 if train.prices is None else math.fsum(train.prices[:, column])
            return cost, price, hash_array(answers[:, column]), self.algorithms[column]

        return self._arranged(sorted(range(len(self.algorithms)), key=rank))

    def _arranged(self, columns: list[int]) -> Self:
        return replace(
            self,
            algorithms=tuple(self.algorithms[column] for column in columns),
            train=self.train.of_algorithms(columns),
            test=self.test.of_algorithms(columns),
        )
