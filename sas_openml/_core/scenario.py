"""One outer fold as a selection problem."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.loss import ABSOLUTE, Loss, Measure, usual_loss
from sas_openml._core.seeds import hash_array
from sas_openml._core.task import Task, task_of

PENALTY = 10.0
"""In ASlib, an unsolved run costs this many cutoffs."""
_PER_ALGORITHM = ("costs", "predictions", "prices", "observed")


@dataclass(frozen=True)
class Rows:
    """The training or the test side of a scenario."""

    X: Floats
    costs: Floats
    """Rows x algorithms. Lower is better, so a measure to maximise is negated."""
    row_ids: NDArray[Any]
    """Whole numbers, or ASlib's instance ids as a NumPy string array."""
    target: Floats | None = None
    predictions: Floats | None = None
    """Rows x algorithms, and for probabilities x classes."""
    groups: Ints | None = None
    times: Ints | None = None
    prices: Floats | None = None
    """Rows x algorithms: what each answer costs in money."""
    feature_seconds: Floats | None = None
    """What a selector pays for each row's features, where ASlib's rules apply."""
    presolved: NDArray[np.bool_] | None = None
    """Whether computing the features has solved the row."""
    observed: NDArray[np.bool_] | None = None
    """Rows x algorithms: the cells that were measured, if not all. The others are estimates."""
    segments: Ints | None = None
    """A known kind of row, which is no feature. -1 is one that no training row has."""

    def __post_init__(self) -> None:
        # Sums depend on the layout and hashes on the type, and neither may depend on the source.
        for name, array in self.arrays().items():
            kind = {"f": np.float64, "i": np.int64}.get(array.dtype.kind)
            array = np.array(array.tolist()) if array.dtype.kind in "OU" else array
            object.__setattr__(self, name, np.ascontiguousarray(array, kind))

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
        costs = usual_loss(predictions).costs(target, predictions)
        return cls(X, costs, row_ids, target, predictions, groups, times)

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {name: array for name, array in vars(self).items() if array is not None}

    def take(self, rows: Ints) -> Self:
        return type(self)(**{name: array[rows] for name, array in self.arrays().items()})

    def of_algorithms(self, columns: list[int]) -> Self:
        arrays = self.arrays().items()
        return replace(self, **{k: array[:, columns] for k, array in arrays if k in _PER_ALGORITHM})

    def with_free_features(self) -> Self:
        """Put the rows under ASlib's rules, with features that take no time and solve nothing."""
        seconds = np.zeros(len(self.costs))
        return replace(self, feature_seconds=seconds, presolved=np.zeros(len(seconds), bool))

    def under(self, loss: Loss) -> Self:
        assert self.target is not None and self.predictions is not None
        return replace(self, costs=loss.costs(self.target, self.predictions))


@dataclass(frozen=True)
class Scenario:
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

    @property
    def single_best(self) -> int:
        """The algorithm with the lowest mean cost on the training rows."""
        return int(self.train.costs.mean(axis=0).argmin())

    @property
    def oracle(self) -> Ints:
        """Each test row's best algorithm, and the cheapest among equals."""
        costs, prices = self.test.costs, self.test.prices
        return np.lexsort((np.zeros_like(costs) if prices is None else prices, costs))[:, 0]

    @property
    def task(self) -> Task:
        return task_of(self.classes) if self.has_predictions else Task()

    @property
    def has_predictions(self) -> bool:
        return self.test.predictions is not None

    def arrays(self) -> dict[str, NDArray[Any]]:
        sides = {"train": self.train.arrays(), "test": self.test.arrays()}
        return {f"{side}.{name}": sides[side][name] for side in sides for name in sides[side]}

    def only(self, algorithms: Collection[str]) -> Self:
        columns = [number for number, name in enumerate(self.algorithms) if name in algorithms]
        return self if len(columns) == len(self.algorithms) else self._arranged(columns)

    def _arranged(self, columns: list[int]) -> Self:
        return replace(
            self,
            algorithms=tuple(self.algorithms[column] for column in columns),
            train=self.train.of_algorithms(columns),
            test=self.test.of_algorithms(columns),
        )

    def under(self, given: Loss | None) -> Self:
        """Price the predictions by a loss, or by the task's default. Measured costs stay."""
        if (loss := self.task.loss(given)) is None:
            return self
        ranked = self.ranked() if self.classes else self  # classifiers tie often
        train, test = ranked.train.under(loss), ranked.test.under(loss)
        return replace(ranked, train=train, test=test, measure=loss.measure)

    def ranked(self) -> Self:
        """Put the best on the training rows first, so that no tie depends on the given order."""
        train, loss = self.train, self.task.default_loss
        costs = (train.under(loss) if loss else train).costs.T
        contents = costs if train.predictions is None else train.predictions.swapaxes(0, 1)
        prices = np.zeros_like(costs) if train.prices is None else train.prices.T
        totals = map(math.fsum, costs), map(math.fsum, prices)
        keys = list(zip(*totals, map(hash_array, contents), self.algorithms, strict=True))
        return self._arranged(sorted(range(len(keys)), key=keys.__getitem__))
