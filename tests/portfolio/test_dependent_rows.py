"""Ten rows share their features and their luck, so a learner's check on single rows is misled."""

import numpy as np
import pandas as pd
import pytest
from support.learners import fitted
from support.losses import ABSOLUTE, LOG_LOSS, SQUARED, pinball
from support.running import run_quietly

SEEN = 500
IDS = np.arange(2000) // 10
SEEDS = (0, 1)
LOSSES = {
    "squared": SQUARED,
    "absolute": ABSOLUTE,
    "pinball:0.9": pinball(0.9),
    "log_loss": LOG_LOSS,
}
HOLDOUT = {"protocol": "holdout", "learner_rows": SEEN - 10}


def table(seed, loss):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(200, 8))[IDS] + rng.normal(0, 0.02, (2000, 8))
    y = X[:, 0] + rng.normal(size=200)[IDS] + rng.normal(0, 0.1, 2000)
    return X, 1 * (y > 0) if loss == "log_loss" else y


def cost_of_a_model(learner, loss, seed, groups=None):
    X, y = table(seed, loss)
    model = fitted(learner, X[:SEEN], y[:SEEN], loss=loss, groups=groups, seed=seed, **HOLDOUT)
    predict = model.predict_proba if loss == "log_loss" else model.predict
    return LOSSES[loss].costs(y[SEEN:], predict(X[SEEN:])).mean()


def cost_in_time(learner, loss, seed, out):
    """An estimator takes no times. A run does, and then tests on the same later rows."""
    X, y = table(seed, loss)
    frame = pd.DataFrame(X).add_prefix("x").assign(y=y, moment=IDS)
    results = run_quietly(
        out / str(seed),
        tables={"frame": frame, "target": "y", "time": "moment"},
        folds=None,
        test_share=1 - SEEN / len(y),
        portfolio=[learner],
        selectors="single_best",
        loss=loss,
        clip=False,
        seed=seed,
        **HOLDOUT,
    )
    return results.table.set_index("method").at[learner["name"], "cost"]


@pytest.mark.parametrize(
    ("name", "params", "loss"),
    [
        ("mlp", {}, "squared"),
        ("splines", {}, "absolute"),
        ("gaussian_process", {"search_rows": 150, "centres": 150}, "pinball:0.9"),
        ("neighbours", {}, "log_loss"),
    ],
)
def test_a_learner_that_is_told_the_groups_or_times_does_better_on_new_ones(
    tmp_path, name, params, loss
):
    learner = {"name": name, "params": params}
    untold = sum(cost_of_a_model(learner, loss, seed) for seed in SEEDS)
    in_groups = sum(cost_of_a_model(learner, loss, seed, IDS[:SEEN]) for seed in SEEDS)
    in_time = sum(cost_in_time(learner, loss, seed, tmp_path) for seed in SEEDS)
    assert in_groups < 0.9 * untold
    assert in_time < 0.9 * untold
