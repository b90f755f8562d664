"""What `sas_plus` makes of algorithms that are added after its fit."""

from copy import deepcopy

import numpy as np

from sas_openml.selectors import SiamesePlusSelector

SMALL = {"steps": 24, "n_encoders": 2, "width": 16, "n_trees": 4, "random_state": 0}


def test_adding_them_one_by_one_is_adding_them_at_once():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 3))
    scales = np.where(X[:, :1] > 0, [0.5, 1, 0.1, 2], [1, 0.5, 2, 0.1])
    errors = rng.normal(size=(200, 1)) + rng.normal(size=(200, 4)) * scales
    costs = np.abs(errors)
    at_once = SiamesePlusSelector(**SMALL)
    at_once.fit(X, costs[:, :2], target=np.zeros(200), predictions=errors[:, :2])
    one_by_one = deepcopy(at_once).add_algorithms(costs[:, :3]).add_algorithms(costs)
    at_once.add_algorithms(costs)
    assert np.array_equal(one_by_one.predict_scores(X), at_once.predict_scores(X))
