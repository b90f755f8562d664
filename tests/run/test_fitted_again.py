"""`Results` gives back a fold's method, and everything that it returns prints briefly."""

import numpy as np
import pandas as pd
import pytest
from support.logs import log_of, prompts
from support.misbehaving import Chooser
from support.plugins import Shifted
from support.problems import planted_predictions
from support.running import run_quietly

from sas_openml import InputError, Results
from sas_openml.selectors import RandomSelector

NAME = "planted"
SAS = {"name": "sas", "params": {"steps": 20}, "sweep": {"k": [3, 40]}}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("again")
    planted_predictions().to_csv(folder / f"{NAME}.csv", index=False)
    broken = {"name": Chooser, "label": "broken", "params": {"fault": "nan"}}
    settings = {"selectors": [SAS, "random", broken], "seed": 3, "n_seeds": 2, "loss": "squared"}
    run_quietly(folder / "run", predictions=folder / f"{NAME}.csv", **settings)
    return Results.load(folder / "run")


def assert_chooses_as_stored(results, dataset, method, fold, seed):
    selector = results.selector(dataset, method, fold, seed=seed)
    X = results.matrix(dataset).folds[fold].scenario.test.X
    stored = results.choices(dataset).query("method == @method and fold == @fold and seed == @seed")
    assert [selector.algorithms_[i] for i in selector.predict(X)] == stored["choice"].tolist()
    assert stored["choice"].nunique() > 1


@pytest.mark.parametrize(("method", "seed"), [("sas k=40", 3), ("random", 3), ("random", 4)])
def test_a_selector_makes_the_stored_choices(results, method, seed):
    assert_chooses_as_stored(results, NAME, method, 0, seed)


def test_a_router_under_a_price_limit_makes_the_stored_choices(tmp_path):
    log = log_of(prompts(90)).drop(columns="text")
    results = run_quietly(tmp_path, log=log, selectors="knn", max_price=3)
    assert_chooses_as_stored(results, results.table["dataset"][0], "knn", 1, 0)


def test_a_tuned_plugin_has_what_its_search_chose(tmp_path):
    x = np.random.default_rng(0).normal(size=40)
    table = pd.DataFrame({"x": x, "target": x, "prediction_a": x + 1, "prediction_b": x - 1})
    table["split"] = ["train", "test"] * 20
    entry = {"name": Shifted, "params": {"rate": 1.0}}
    tuning = {"search": "grid", "budget": 6}
    results = run_quietly(tmp_path, predictions=table, selectors=[entry], tuning=tuning)
    assert results.selector(results.table["dataset"][0], "Shifted").x == 2


def test_personas_have_the_names_of_features_and_algorithms(results):
    personas = results.personas(NAME, "sas k=3")
    traits = {(one.best_name, t.name, t.mean > 0) for one in personas for t in one.features}
    assert traits == {("left", "x", False), ("right", "x", True)}
    assert "% of rows: x about" in repr(personas)


def test_a_selector_refuses_columns_in_another_order(results):
    selector = results.selector(NAME, "sas k=3")
    assert selector.feature_names_in_.tolist() == ["x", "noise"]
    with pytest.raises(InputError, match="'noise' where fit had 'x'"):
        selector.predict(pd.DataFrame({"noise": [0.0], "x": [1.0]}))


def test_a_fit_that_does_not_come_out_again_is_refused(results, monkeypatch):
    scores = RandomSelector.predict_scores
    monkeypatch.setattr(RandomSelector, "predict_scores", lambda self, X: -scores(self, X))
    with pytest.raises(InputError, match="answers 150 of 150 test rows otherwise"):
        Results.load(results.directory).selector(NAME, "random")


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"method": "randon"}, "Did you mean 'random'"),
        ({"method": "oracle"}, "is a reference"),
        ({"method": "broken"}, "failed on fold 0 .* NaN"),
        ({"method": "random", "fold": 7}, "no finished fold 7"),
        ({"method": "random", "seed": 0}, "Choose from: 3, 4"),
        ({"method": "random"}, "looks for no personas"),
    ],
)
def test_what_the_run_does_not_have_is_refused(results, asked, message):
    with pytest.raises(InputError, match=message):
        results.personas(NAME, **asked)


def test_objects_print_briefly(results):
    matrix = results.matrix(NAME)
    (fold,) = matrix.folds
    sizes = "450 training and 150 test rows, 2 features, 3 algorithms"
    assert repr(fold.scenario) == f"<Scenario repeat 0, fold 0: {sizes}, RMSE>"
    selector = results.selector(NAME, "sas k=3")
    parts = [matrix, matrix.origin, matrix.provenance, fold, fold.learners, fold.scenario.train]
    parts += [selector, selector.personas_, selector.snapshots_]
    parts.append(selector.explain(fold.scenario.test.X))
    assert [part for part in parts if len(repr(part)) > 600] == []
