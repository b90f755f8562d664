"""Selectors that predict the costs by ridge regression, which suits wide features such as text."""

from typing import Annotated

import numpy as np
from pydantic import Field

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.scenario import Rows
from sas_openml.selectors._base import parameters
from sas_openml.selectors._checks import Positive, Seed
from sas_openml.selectors._fallback import GatedSelector
from sas_openml.selectors._ridge_regression import Basis, MultiRidge
from sas_openml.selectors._scaling import regret_unit

_FOLDS = 4  # only to judge whether to fall back on the single best
# The penalties take rows for independent. With this many units for each row, as where a few rows
# are copies, that is near enough, and saves the folds' fits.
_NEARLY_INDEPENDENT = 0.9
_DECIMALS = 9  # A matrix product's last bits depend on the batch, and must not break a tie.


@parameters()
class RidgeSelector(GatedSelector):
    """Chooses the lowest cost that a linear model predicts."""

    fit_inputs = ("observed", "groups", "time")
    keeps_rows = False

    def _fit(self, rows: Rows) -> None:
        self.score_unit_ = regret_unit(rows.costs)
        values = (rows.costs - rows.costs.mean()) / self.score_unit_
        self.ridge_ = self._regression(rows, values, slice(None))

        # A line runs on beyond the data. None may lead the single best by more than it ever did,
        # which is known only if every cost was measured.
        self.best_ = int(values.mean(axis=0).argmin())
        leads = values[:, [self.best_]] - values
        self.widest_leads_ = leads.max(axis=0) if rows.observed is None else np.inf

        splitter = rows.splitter
        has_few_units = splitter.units.max() < _NEARLY_INDEPENDENT * len(values)
        if splitter.has_dependent_rows and has_few_units:
            unseen = np.empty_like(values)
            for kept, held_out in splitter.cross_folds(_FOLDS, seed=0):
                regression = self._regression(rows, values, kept)
                unseen[held_out] = regression(rows.X[held_out])
            self._fall_back_unless_sure(unseen, rows.costs, splitter.units)

    def _regression(self, rows: Rows, values: Floats, kept: Ints | slice) -> MultiRidge:
        """Fit the scaled costs `values` on the rows at the positions `kept`."""
        X = rows.X[kept]
        values = values[kept]
        observed = None if rows.observed is None else rows.observed[kept]
        differences = values - values.mean(axis=1, keepdims=True)
        return MultiRidge(self._basis(X, differences), X, values, observed)

    def _basis(self, X: Floats, differences: Floats) -> Basis:
        return Basis(X, differences, n_centres=0, sharpness=1, seed=0)

    def _learnt_scores(self, X: Floats) -> Floats:
        scores = self.ridge_(X)
        lowest_allowed = scores[:, [self.best_]] - self.widest_leads_
        return np.asarray(np.maximum(scores, lowest_allowed).round(_DECIMALS))


@parameters()
class KernelRidgeSelector(RidgeSelector):
    """Ridge regression with a Gaussian kernel, which finds kinds of row that it was not told of.

    It keeps up to `n_centres` means of rows. With more `sharpness`, each reaches less far.
    """

    n_centres: Annotated[int, Field(ge=2)] = 512
    sharpness: Positive = 2.0
    random_state: Seed = None

    def _basis(self, X: Floats, differences: Floats) -> Basis:
        return Basis(X, differences, self.n_centres, self.sharpness, self.random_state)
