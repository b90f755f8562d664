"""The one test of whether what a method learnt is worth keeping, and the fallback if it is not.

A model can learn groups or stretches of time by heart, and then does worse on new rows than the
single best. So it is judged on rows that it did not see, with a margin of error for their groups.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.scenario import Rows
from sas_openml.selectors._base import Selector
from sas_openml.selectors._scaling import regret_unit, regrets

_CONFIDENCE = 0.975  # the upper end of a two-sided 95% interval


def sure_gain(gains: Floats, units: Ints, margin: float = 0.0) -> float:
    """Return the rows' total gain, less what their dependence adds to its margin of error.

    A thousand rows in ten groups can agree by luck as easily as ten rows can. `units` numbers the
    independent sets of rows. `margin` of the rows' own standard errors are taken off as well.
    """
    deviations = gains - gains.mean()
    error_if_independent = np.linalg.norm(deviations)
    # The cluster-robust standard error of a sum (Liang and Zeger, 1986), corrected for few units.
    n_units = max(len(np.unique(units)), 2)
    deviations_by_unit = np.bincount(units, deviations)
    error = np.linalg.norm(deviations_by_unit) * np.sqrt(n_units / (n_units - 1))

    t_quantile = stdtrit(n_units - 1, _CONFIDENCE)
    added_error = max(error - error_if_independent, 0)
    doubt = t_quantile * added_error + margin * error_if_independent
    return float(gains.sum() - doubt)


def beats_single_best(
    unseen_scores: Floats,
    costs: Floats,
    units: Ints,
    judged: Ints | None = None,
    margin: float = 0.0,
) -> bool:
    """Return whether choosing by `unseen_scores` has a `sure_gain` on the single best.

    `costs` and `units` are those of all training rows. The scores are for the rows at the
    positions `judged`, by default all, and each comes from a model that did not see the row.
    """
    if judged is None:
        judged = np.arange(len(costs))
    all_regrets = regrets(costs)
    of_single_best = all_regrets[judged, all_regrets.mean(axis=0).argmin()]
    of_choices = all_regrets[judged, unseen_scores.argmin(axis=1)]
    return sure_gain(of_single_best - of_choices, units[judged], margin) > 0


class GatedSelector(Selector):
    """A selector that falls back on the single best where its gain on held-out rows is unsure.

    A subclass defines `_learnt_scores`, and calls `_fall_back_unless_sure` in `_fit`.

    Attributes
    ----------
    fallback_scores_ : array of shape (algorithms,) or None
        If it fell back, the scores of every row: each algorithm's mean regret.
    """

    fallback_scores_: Floats | None = None

    def predict_scores(self, X: ArrayLike) -> Floats:
        """Return rows x algorithms scores for rows x features `X`. Lower is better."""
        features = self._known_features(X)
        if self.fallback_scores_ is not None:
            return np.tile(self.fallback_scores_, (len(features), 1))
        return self._learnt_scores(features)

    def _learnt_scores(self, X: Floats) -> Floats:
        """Return the scores of the fitted model, for rows that have been checked."""
        raise NotImplementedError

    def _begin_fit(self, X: ArrayLike, costs: ArrayLike, inputs: Mapping[str, Any]) -> Rows:
        # An earlier fit may have fallen back.
        self.fallback_scores_ = None
        self.score_unit_ = None
        return super()._begin_fit(X, costs, inputs)

    def _fall_back_unless_sure(
        self,
        unseen_scores: Floats,
        costs: Floats,
        units: Ints,
        judged: Ints | None = None,
        margin: float = 0.0,
    ) -> None:
        """Fall back unless choosing by `unseen_scores` `beats_single_best`."""
        if not beats_single_best(unseen_scores, costs, units, judged, margin):
            self.fallback_scores_ = regrets(costs).mean(axis=0)
            self.score_unit_ = regret_unit(costs)
