"""Test whether a selector routes better than it would on shuffled prompts.

Shuffled prompts send the same shares of the rows to each algorithm, but blindly. That is a random
mix of the algorithms, whose expected cost on each row is known, so nothing has to be shuffled.
"""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from sas_openml._analysis.gain import PairedTest
from sas_openml._analysis.hull import hull_corners, shares_at
from sas_openml._analysis.study import DatasetRuns
from sas_openml._core.arrays import Floats
from sas_openml._core.errors import InputError


class RoutedFold(NamedTuple):
    """What a selector expected on the test rows of one fold, and what came true."""

    algorithms: list[str]
    costs: Floats
    """The true costs, as test rows x algorithms."""
    expected_by_seed: list[Floats]
    """The selector's expected costs, in the same shape. It is empty if the run kept none."""

    def saved_by(self, strong: str, costs: Floats) -> Floats:
        """Return what each row saves by calling `strong`, and not the other of two algorithms."""
        signs = np.where(np.array(self.algorithms) == strong, -1, 1)
        return costs @ signs


def routed_folds(dataset: DatasetRuns, method: str) -> Iterator[RoutedFold]:
    """Read a selector's folds from the store. One that is lost raises an `InputError`."""
    run, folds, _ = dataset.part_with(method)
    for fold in folds:
        yield RoutedFold(fold.algorithms, run.test_costs(fold), run.scores(fold, method))


class BlindTest:
    """Paired tests against blind routing, on one dataset's test rows.

    A p-value is 1 unless the selector is the better. It is also 1 where the rows are not all
    there, as in a run that has not finished.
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
        """Test one point of the method's price curve against the best random mix at its price.

        The point has this mean `cost` and `price`. It mixes the method under some price `weights`,
        each with its share of the rows. `singles` holds the algorithms' rows of the scores.
        """
        judged = self._dataset.judged_rows
        if judged is None:
            return 1.0
        corners = hull_corners(singles, -singles["cost"])
        shares = shares_at(price, corners["price"].to_numpy())
        options = judged.costs[corners["method"]].to_numpy()
        try:
            routed = self._routed_costs(method, weights)
        except InputError:  # the folder has lost the method's scores
            return 1.0
        # The curve's mean includes what is paid beside the chosen algorithm, such as a schedule.
        paid_beside = cost - routed.mean()
        is_better = cost < (options @ shares).mean()
        if not is_better:
            return 1.0
        return _in_own_unit(judged.test).p_against_mix(routed + paid_beside, options, shares)

    def in_order(self, method: str, strong: str) -> float:
        """Test whether the rows that go first to the stronger of two algorithms gain more by it."""
        from scipy.stats import rankdata

        judged = self._dataset.judged_rows
        if judged is None:
            return 1.0
        by_fold = []
        for fold in routed_folds(self._dataset, method):
            saved = fold.saved_by(strong, fold.costs)
            ranks = [rankdata(fold.saved_by(strong, costs)) for costs in fold.expected_by_seed]
            # As ever more calls go to the stronger, a row goes there for this share of the way.
            # Under blind routing, every row goes there for half of it.
            shares = (np.mean(ranks, axis=0) - 0.5) / len(saved)
            by_fold.append((shares - 0.5) * (saved - saved.mean()))
        beyond_blind = np.concatenate(by_fold)
        gain = _in_own_unit(judged.test).gain(-beyond_blind, np.zeros_like(beyond_blind))
        return gain.p_value if gain.improvement > 0 else 1.0

    def _routed_costs(self, method: str, weights: Mapping[float, float]) -> Floats:
        """Return the method's cost on each test row, as a mean over the weights and the seeds."""
        by_fold = []
        folds = routed_folds(self._dataset, method)
        for fold, prices in zip(folds, self._expected_prices, strict=True):
            rows = np.arange(len(fold.costs))
            total = np.zeros(len(rows))
            for expected in fold.expected_by_seed:
                for weight, share in weights.items():
                    choices = (expected + weight * prices).argmin(axis=1)
                    total += share * fold.costs[rows, choices]
            by_fold.append(total / len(fold.expected_by_seed))
        return np.concatenate(by_fold)

    @cached_property
    def _expected_prices(self) -> list[Floats]:
        """For each fold, the prices that a selector expects on the test rows."""
        from sas_openml.selectors._pricing import PriceModel  # which is slow to import

        run, folds, _ = self._dataset.main
        by_fold = []
        for fold in folds:
            scenario = run.scenario(fold)
            assert scenario.train.prices is not None
            predict_prices = PriceModel(scenario.train.X, scenario.train.prices)
            by_fold.append(predict_prices(scenario.test.X))
        return by_fold


def _in_own_unit(test: PairedTest) -> PairedTest:
    """Test in the measure's own unit, since these costs are no losses to take a percentage of."""
    return test._replace(unit="")
