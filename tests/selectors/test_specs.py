"""Built-ins, plugins and users' own objects are recorded alike, and get the same inputs."""

import json

import numpy as np
import pytest
from ConfigSpace import ConfigurationSpace
from sklearn.linear_model import Ridge
from support.learners import MEAN, fitted
from support.logs import log_of, prompts
from support.losses import ABSOLUTE, SQUARED, pinball
from support.plugins import CostsOnly, Tunable
from support.problems import planted_predictions
from support.running import run_quietly

from sas_openml import InputError
from sas_openml.selectors import Selector, get_selector

USED = {
    "Tunable": ["target", "predictions"],
    "mine": [],
    "sas": ["target"],
    "by_rank": [],
    "average": ["predictions"],
    "greedy_ensemble": ["target", "predictions"],
}


def record_of(results):
    assert results.failures.empty
    return json.loads((results.directory / "run.json").read_text())


@pytest.fixture(scope="module")
def record(tmp_path_factory):
    selectors = [
        Tunable(k=1, random_state=4),
        ("mine", get_selector("knn")),
        {"name": "sas", "params": {"steps": 1, "k": 5}},
        {"name": "sas", "label": "by_rank", "params": {"steps": 1, "space": "rank"}},
        {"name": "rf_tuned", "params": {"n_estimators": 2}},
        {"name": "multiclass", "params": {"n_estimators": 2}},
        "average",
        "greedy_ensemble",
    ]
    out = tmp_path_factory.mktemp("methods")
    return record_of(run_quietly(out, predictions=planted_predictions(40), selectors=selectors))


def test_a_run_records_what_each_method_is_with_all_its_parameters(record):
    methods = record["methods"]
    assert methods["sas"]["params"].items() >= {"k": 5, "margin": 1}.items()
    assert methods["Tunable"]["params"] == {"k": 1, "model": None, "random_state": 4}
    assert "random_state" not in methods["sas"]["params"]
    assert (methods["mine"]["name"], methods["average"]["kind"]) == ("knn", "combiner")


def test_a_fingerprint_reaches_only_the_libraries_that_a_method_uses(record):
    heavy = {label: {"torch", "lightgbm"} & set(code) for label, code in record["code"].items()}
    assert heavy["sas"] == {"torch"}
    assert not any(heavy[label] for label in ("mine", "rf_tuned", "multiclass", "greedy_ensemble"))


def test_an_input_counts_as_used_if_fit_names_it_or_the_method_says_so(record):
    assert {label: record["used"][label] for label in USED} == USED


def test_measured_costs_offer_neither_target_nor_loss(tmp_path):
    results = run_quietly(tmp_path, log=log_of(prompts(30)), selectors=[CostsOnly])
    assert record_of(results)["used"]["CostsOnly"] == []


def test_an_object_inside_a_method_reaches_it_and_tells_it_from_a_stored_one(tmp_path):
    chosen = []
    for alpha in (1, 2):
        selectors = [Tunable(model=Ridge(alpha))]
        results = run_quietly(tmp_path, predictions=planted_predictions(40), selectors=selectors)
        (dataset,) = record_of(results)["datasets"]
        chosen += set(results.choices(dataset).query("method == 'Tunable'")["choice"])
    assert chosen == list(results.matrix(dataset).scenarios()[0].algorithms[1:])


class Forgets(Selector):
    def __init__(self, depth=2):
        self.levels = depth


class WrongSpace(Tunable):
    @classmethod
    def config_space(cls):
        return ConfigurationSpace({"kk": (1, 5)})


@pytest.mark.parametrize(
    ("method", "message"),
    [
        (Forgets, "must store each argument"),
        (Forgets(), "must store each argument"),
        (WrongSpace, "no parameter 'kk'. Did you mean 'k'"),
        (Ridge(), "must be a subclass"),
    ],
    ids=["class", "object", "space", "regressor"],
)
def test_a_broken_plugin_is_refused(tmp_path, method, message):
    with pytest.raises(InputError, match=message):
        run_quietly(tmp_path, predictions=planted_predictions(40), selectors=[method])


def skewed(loss, n):
    """Two learners that are 1 too low and 2 too high, on a target with skewed noise."""
    rng = np.random.default_rng(0)
    X, target = rng.normal(size=(n, 2)), rng.exponential(size=n)
    predictions = np.tile([0.0, 3.0], (n, 1))
    costs = loss.costs(target, predictions)
    return {"X": X, "costs": costs, "target": target, "predictions": predictions, "loss": loss}


@pytest.mark.parametrize("name", ["greedy_ensemble", "stacking"])
@pytest.mark.parametrize(
    ("loss", "best"), [(ABSOLUTE, np.log(2)), (SQUARED, 1), (pinball(0.9), np.log(10))]
)
def test_a_combiner_fits_the_loss(name, loss, best):
    method = get_selector(name, random_state=0).fit(**(known := skewed(loss, 3000)))
    assert method.combine(known["X"], known["predictions"]).mean() == pytest.approx(best, abs=0.08)


@pytest.mark.parametrize("name", ["greedy_ensemble", "stacking"])
def test_a_combiner_pays_only_for_the_learners_that_it_needs(name):
    known = skewed(ABSOLUTE, 200)
    known["predictions"] = known["target"][:, None] + [0, 1]
    assert get_selector(name).fit(**known).called_.tolist() == [True, False]


@pytest.mark.parametrize("loss", [SQUARED, pinball(0.9)])
def test_sas_plus_reads_signed_errors_under_any_loss(loss):
    method = get_selector("sas_plus", steps=5, random_state=0)
    method.fit(**(known := skewed(loss, 200)))
    assert list(method.inputs_used_) == ["target", "predictions"]
    # Its scores are in the unit of this loss, so that a price can be added to them.
    mean_costs = known["costs"].mean(axis=0)
    scores = method.score_unit_ * method.predict_scores(known["X"]).mean(axis=0)
    assert np.ptp(scores) == pytest.approx(np.ptp(mean_costs), rel=0.3)
    assert scores.argmin() == mean_costs.argmin()


def test_a_subclass_that_hands_its_keywords_on_gets_the_loss_that_its_parent_takes():
    class Parent(Selector):
        def fit(self, X, costs, *, target=None, predictions=None, loss=ABSOLUTE):
            self.loss_ = loss

    class Child(Parent):
        def fit(self, X, costs, **kwargs):
            super().fit(X[:, :1], costs, **kwargs)

    model = fitted(MEAN, np.eye(6), np.arange(6), loss=SQUARED, selector=Child())
    assert model.selector_.loss_ is SQUARED
