"""How often the paired test is wrong. Through public names, that would take hundreds of runs."""

import numpy as np
from scipy.spatial.distance import cdist

from sas_openml._analysis import gains_of


def test_folds_that_train_on_one_another_claim_no_more_than_the_level():
    """A plain paired test rejects in 8% of these runs."""
    folds, rejected = np.arange(100) % 10, []
    for X, costs in np.random.default_rng(0).normal(size=(300, 2, 100, 3)):
        distances = np.where(folds[:, None] == folds, np.inf, cdist(X, X))
        chosen = costs[np.arange(100), costs[distances.argsort()[:, :3]].sum(axis=1).argmin(axis=1)]
        pair = {("single_best", "selector"): 9 + costs[:, 0], ("knn", "selector"): 9 + chosen}
        rejected += [gain["p_holm"] < 0.05 for gain in gains_of(pair, np.arange(100), n_folds=10)]
    assert np.mean(rejected) <= 0.05
