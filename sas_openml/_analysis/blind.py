"""Does a selector route better than it would on shuffled prompts?

Shuffled prompts send the same shares of the rows to each algorithm, but blindly. That is a random
mix of the algorithms, whose expected cost on each row is known, so nothing has to be shuffled.
"""

from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np
import pandas as pd

from sas_openml._analysis.price import hull_corners, shares_at
from sas_openml._analysis.study import DatasetRuns
from sas_openml._core.arrays import Floats
from sas_openml._core.errors import InputError
from sas_openml._store.manifest import FoldRecord


class BlindTest:
    """Tests on one dataset's test rows. A p-value is 1 unless the selector is the better.

    It is also 1 where the rows are not all there, as in a run that has not finished.
    """

    def __init__(self, dataset: DatasetRuns) -> None:
        self._dataset = dataset

    def at_price(
        self,
        method: str,
        weights: Mapping[float, float],
        cost: float,
        price: float,
        singles: pd.DataFrame,
    ) -> float:
        """Set one point of the method's price curve against the best random mix at its price.

        The point mixes the method under some price `weights`, each with its share of the rows.
        `singles` has each algorithm's `method`, `cost` and `price`.
        """
        if (rows := self._dataset.row_costs) is None:
            return 1.0
        corners = singles.iloc[
            hull_corners(singles["price"].to_numpy(), -singles["cost"].to_numpy())
        ]
        shares = shares_at(price, corners["price"].to_numpy())
        blind = rows[0][corners["method"]].to_numpy() @ shares
        try:
            routed = np.concatenate(list(self._routed(method, weights)))
        except InputError:
            return 1.0
        # The curve's mean includes what is paid beside the chosen algorithm, such as a schedule.
        return self._p_value(routed + (cost - routed.mean()), blind)

    def in_order(self, method: str, strong: str) -> float:
        """Of two algorithms: do the rows that it sends to the stronger first gain more by that?"""
        from scipy.stats import rankdata

        if self._dataset.row_costs is None:
            return 1.0
        gained = []
        for fold, costs, by_seed in self._folds(method):
            to_strong = np.where(np.array(fold.algorithms) == strong, -1, 1)
            gains = costs @ to_strong
            # As ever more calls go to the stronger, a row goes there for this share of the way.
            ranks = np.mean([rankdata(expected @ to_strong) for expected in by_seed], axis=0)
            shares = (ranks - 0.5) / len(ranks)
            gained.append((shares - 0.5) * (gains - gains.mean()))
        beyond_blind = np.concatenate(gained)
        return self._p_value(-beyond_blind, np.zeros_like(beyond_blind))

    def _routed(self, method: str, weights: Mapping[float, float]) -> Iterator[Floats]:
        """Yield the costs of each fold's rows, as means over the weights and the seeds."""
        for (_, costs, by_seed), prices in zip(self._folds(method), self._prices, strict=True):
            routed = np.zeros(len(costs))
            for expected in by_seed:
                for weight, share in weights.items():
                    choices = (expected + weight * prices).argmin(axis=1)
                    routed += share * costs[np.arange(len(costs)), choices]
            yield routed / len(by_seed)

    def _folds(self, method: str) -> Iterator[tuple[FoldRecord, Floats, list[Floats]]]:
        """Yield each fold with its test costs, and those that the method expected by seed."""
        run, folds, _ = next(part for part in self._dataset.sources if method in part.methods)
        for fold in folds:
            yield fold, run.test_costs(fold), run.scores(fold, method)

    @cached_property
    def _prices(self) -> list[Floats]:
        """For each fold, the prices that a selector expects on the test rows."""
        from sas_openml.selectors._pricing import PriceModel  # which is slow to import

        run, folds, _ = self._dataset.sources[0]
        expected = []
        for scenario in map(run.scenario, folds):
            assert scenario.train.prices is not None
            expected.append(PriceModel(scenario.train.X, scenario.train.prices)(scenario.test.X))
        return expected

    def _p_value(self, routed: Floats, blind: Floats) -> float:
        assert self._dataset.row_costs is not None
        # In the measure's own unit, since these costs are no losses to take a percentage of.
        test = self._dataset.row_costs[1]._replace(unit="")
        gain = test.gain(routed, blind)
        return gain.p_value if gain.improvement > 0 else 1.0
