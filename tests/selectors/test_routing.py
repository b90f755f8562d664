"""Segments, cells that were not measured, and prices that differ by row."""

import numpy as np
import pandas as pd
import pytest
from support.running import run_quietly

from sas_openml import InputError
from sas_openml.selectors import get_selector


def calls(n_rows, seed):
    """The dear model gains with the first feature. Every price grows with the second."""
    random = np.random.default_rng(seed)
    X = random.random((n_rows, 2))
    is_right = random.random((n_rows, 2)) < np.column_stack(
        [np.full(n_rows, 0.9), 0.8 - X[:, 0] / 2]
    )
    return X, -is_right.astype(float), (1 + 4 * X[:, 1:]) * [10, 1]


def test_each_segment_gets_its_best_and_an_unknown_one_the_single_best():
    costs = np.array([[0, 3, 1], [0, 3, 1], [3, 0, 1], [3, 0, 1], [9, 9, 0], [0, 0, 0.0]])
    selector = get_selector("best_per_segment")
    selector.fit(np.zeros((6, 1)), costs, segments=np.array([0, 0, 5, 5, -1, -1]))
    scores = selector.predict_scores(np.zeros((4, 1)), np.array([0, 5, 3, -1]))
    assert scores == pytest.approx(np.array([costs[0], costs[2], *[costs.mean(axis=0)] * 2]))


@pytest.mark.parametrize("name", ["ridge", "kernel_ridge", "best_per_segment"])
def test_with_one_call_a_row_the_measured_cells_decide(name):
    random = np.random.default_rng(0)
    kinds = random.integers(2, size=600)
    observed = np.eye(2, dtype=bool)[random.integers(2, size=600)]
    true = (kinds[:, None] != [0, 1]) + random.normal(0, 0.3, (600, 2))
    # As a log's reader fills them: both cells at the row's level, which says nothing of the choice.
    costs = np.tile(true[observed][:, None], 2)
    selector = get_selector(name, random_state=0)
    selector.fit(kinds[:, None], costs, observed=observed, segments=kinds)
    told = [np.arange(2)] if name == "best_per_segment" else []
    scores = selector.predict_scores([[0], [1]], *told) * selector.score_unit_
    assert scores[:, 1] - scores[:, 0] == pytest.approx([1, -1], abs=0.2)


def test_a_kernel_finds_what_no_line_does():
    X = np.random.default_rng(0).normal(size=(1500, 3))
    best = (X[:, 0] * X[:, 1] > 0).astype(int)
    selector = get_selector("kernel_ridge", random_state=0).fit(
        X[:1000], 1 - np.eye(2)[best[:1000]]
    )
    assert (selector.predict(X[1000:]) == best[1000:]).mean() > 0.9


def test_a_price_weight_meets_each_rows_own_price():
    X, _, prices = calls(500, 0)
    selector = get_selector("single_best", price_weight=1 / 27)
    selector.fit(X, np.tile([0.0, 1], (500, 1)), row_prices=prices)
    # The dear one saves 1, and costs 9 (1 + 4 x) more, so it pays up to x = 0.5.
    assert selector.predict([[0.5, 0.45], [0.5, 0.55]]).tolist() == [0, 1]


@pytest.mark.parametrize("name", ["single_best", "random", "kernel_ridge", "knn", "rf_regression"])
def test_max_price_holds_on_new_rows(name):
    (X, costs, prices), (new, _, charged) = calls(3000, 0), calls(10_000, 1)
    selector = get_selector(name, max_price=12, random_state=0).fit(X, costs, row_prices=prices)
    assert charged[np.arange(10_000), selector.predict(new)].mean() == pytest.approx(12, rel=0.05)


def test_a_constant_choice_is_mixed_and_a_loose_limit_changes_nothing():
    X, costs, _ = calls(4000, 0)
    shares = [
        get_selector("single_best", max_price=limit).fit(X, costs, prices=[10, 2]).predict(X).mean()
        for limit in (2, 4, 11)
    ]
    assert shares == pytest.approx([1, 0.75, 0], abs=0.001)
    with pytest.raises(InputError, match="cost 2 a row"):
        get_selector("single_best", max_price=1).fit(X, costs, prices=[10, 2])


def test_a_run_keeps_every_selector_to_the_price_and_tells_only_one_the_segment(tmp_path):
    X, costs, prices = calls(4000, 0)
    columns = {"x": X[:, 0].round(1), "size": X[:, 1], "task": X[:, 0] > 0.5}
    log = pd.concat(
        pd.DataFrame(columns).assign(
            instance=range(4000), algorithm=name, score=-costs[:, at], price=prices[:, at]
        )
        for at, name in enumerate(["dear", "cheap"])
    )
    methods = ["ridge", "best_per_segment"]
    table = run_quietly(tmp_path, log={"frame": log}, selectors=methods, max_price=12).table
    means = table.groupby("method")[["price", "score"]].mean().loc[methods]
    assert means["price"].tolist() == pytest.approx([12, 12], rel=0.05)
    assert (means["score"] > 0.55 + 0.35 / 3 + 0.04).all()  # well above a blind mix at that price
