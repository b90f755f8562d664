"""Ten rows share their features and their luck, so that a check on single rows is misled."""

import numpy as np
import pytest

from sas_openml._config.entry import Entry
from sas_openml._core.loss import ABSOLUTE, LOG_LOSS, SQUARED, pinball
from sas_openml._core.splits import Splitter
from sas_openml._core.task import task_of
from sas_openml._portfolio import Training, resolve_learner

SEEN = 500


@pytest.mark.parametrize("unit", ["groups", "times"])
@pytest.mark.parametrize(
    ("name", "params", "loss"),
    [
        ("mlp", {}, SQUARED),
        ("splines", {}, ABSOLUTE),
        ("gaussian_process", {"search_rows": 150, "centres": 150}, pinball(0.9)),
        ("neighbours", {}, LOG_LOSS),
    ],
)
def test_a_learner_that_is_told_the_units_does_better_on_new_ones(name, params, loss, unit):
    rng, ids = np.random.default_rng(0), np.arange(2000) // 10
    X = rng.normal(size=(200, 8))[ids] + rng.normal(0, 0.02, (2000, 8))
    y = X[:, 0] + rng.normal(size=200)[ids] + rng.normal(0, 0.1, 2000)
    y, task = (1.0 * (y > 0), task_of("ab")) if loss.is_for_classes else (y, task_of(""))
    spec = resolve_learner(Entry(name=name, params=params), task)

    def cost(splitter):
        training = Training(X[:SEEN], y[:SEEN], [], splitter, loss, task=task)
        bag = training.fit(spec, np.arange(SEEN), seed=0)
        return loss.costs(y[SEEN:], bag.predict(X[SEEN:])).mean()

    assert cost(Splitter(SEEN, **{unit: ids[:SEEN]})) < 0.9 * cost(Splitter(SEEN))
