"""Ten rows share their features and their luck, so that a check on single rows is misled."""

import numpy as np
import pytest

from sas_openml._config.entry import Entry
from sas_openml._core.loss import ABSOLUTE, LOG_LOSS, SQUARED, pinball
from sas_openml._core.splits import Splitter
from sas_openml._core.task import task_of
from sas_openml._portfolio import Training, resolve_learner

SEEN = 500
IDS = np.arange(2000) // 10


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
    task = task_of("ab" if loss.is_for_classes else "")
    spec = resolve_learner(Entry(name=name, params=params), task)

    def cost(seed, **known):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(200, 8))[IDS] + rng.normal(0, 0.02, (2000, 8))
        y = X[:, 0] + rng.normal(size=200)[IDS] + rng.normal(0, 0.1, 2000)
        y = 1.0 * (y > 0) if task.classes else y
        training = Training(X[:SEEN], y[:SEEN], [], Splitter(SEEN, **known), loss, task=task)
        bag = training.fit(spec, np.arange(SEEN), seed)
        return loss.costs(y[SEEN:], bag.predict(X[SEEN:])).mean()

    told = sum(cost(seed, **{unit: IDS[:SEEN]}) for seed in range(2))
    assert told < 0.9 * sum(cost(seed) for seed in range(2))
