"""Built-ins, plugins and users' own objects all become a `Spec` and get the same inputs."""

import json

import cloudpickle
import numpy as np
import pytest
from ConfigSpace import ConfigurationSpace
from sklearn.linear_model import Ridge

from sas_openml import InputError
from sas_openml._config.entry import Entry
from sas_openml._config.fingerprint import code_parts
from sas_openml._config.spec import Need
from sas_openml._core.kinds import Kind
from sas_openml._core.loss import ABSOLUTE, SQUARED, pinball
from sas_openml._core.scenario import Rows
from sas_openml.selectors import Selector, get_selector
from sas_openml.selectors._calls import TrainingData, inputs_used, train
from sas_openml.selectors._registry import method_of, resolve_method


class Mine(Selector):
    def __init__(self, k=1, model=None, random_state=None):
        self.k, self.model, self.random_state = k, model, random_state

    @classmethod
    def config_space(cls):
        return ConfigurationSpace({"k": (1, 5)})

    def fit(self, X, costs, *, target=None, predictions=None):
        return self


class Reads(Mine):
    def fit(self, X, costs, *, target=None, predictions=None, loss=ABSOLUTE):
        self.seen_ = (target, loss)
        return self


def resolve(name, **params):
    return resolve_method(Entry(name=name, label="it", params=params))


def rows(loss=ABSOLUTE, n=200):
    """Two learners that are 1 too low and 1 too high, on a target with skewed noise."""
    rng = np.random.default_rng(0)
    X, target = rng.normal(size=(n, 2)), rng.exponential(size=n)
    predictions = np.tile([0.0, 3.0], (n, 1))
    return Rows(X, loss.costs(target, predictions), np.arange(n), target, predictions)


@pytest.mark.parametrize("name", ["knn", "average", "asf:SNNAP"])
def test_a_spec_travels_and_takes_a_seed(name):
    spec = cloudpickle.loads(cloudpickle.dumps(resolve(name)))
    assert getattr(spec.build(random_state=7), "random_state", 7) == 7
    assert "random_state" not in json.dumps(spec.params)


def test_a_spec_says_what_a_method_is_and_needs():
    sas, stacking = resolve("sas", k=5), resolve("stacking")
    assert (sas.chosen, sas.defaults["margin"], "k" in sas.defaults) == ({"k": 5}, 1, False)
    assert Need.TORCH in sas.needs and "k" in sas.predict_params and "margin" in sas.space()
    assert (stacking.kind, stacking.needs) == (Kind.COMBINER, {Need.LOSS, Need.PREDICTIONS})
    assert resolve("average").space is None


@pytest.mark.parametrize(
    ("name", "libraries"),
    [
        *[(name, set()) for name in ("knn", "rf_tuned", "multiclass", "greedy_ensemble")],
        ("sas_plus", {"torch"}),
        ("stacking", {"lightgbm"}),
    ],
)
def test_a_fingerprint_reaches_only_the_libraries_that_a_method_uses(name, libraries):
    assert {"torch", "lightgbm"} & set(code_parts(*resolve(name).modules)) == libraries


def test_an_instance_is_copied_with_what_its_owner_set():
    mine = Mine(k=3, model=Ridge(alpha=2), random_state=4)
    spec = method_of(mine, "Mine")
    mine.model.alpha = 5
    built = spec.build(**({"random_state": 0} | spec.chosen))
    assert spec.chosen == {"k": 3, "random_state": 4}
    assert (built.k, built.model.alpha, built.random_state) == (3, 2, 4)
    assert json.dumps(spec.params) != json.dumps(method_of(mine, "Mine").params)
    assert list(spec.space()) == ["k"]
    assert method_of(get_selector("knn"), "mine").name == "knn"


def test_a_broken_plugin_is_refused():
    class Forgets(Selector):
        def __init__(self, depth=2):
            self.levels = depth

    class WrongSpace(Mine):
        @classmethod
        def config_space(cls):
            return ConfigurationSpace({"kk": (1, 5)})

    for method, message in [
        (Forgets, "must store each argument"),
        (Forgets(), "must store each argument"),
        (WrongSpace, "no parameter 'kk'. Did you mean 'k'"),
        (Ridge(), "must be a subclass"),
    ]:
        with pytest.raises(InputError, match=message):
            method_of(method, "it")


@pytest.mark.parametrize(
    ("method", "used"),
    [
        (Mine(), ["target", "predictions"]),
        (get_selector("knn"), []),
        (get_selector("sas", steps=1), ["target"]),
        (get_selector("sas", steps=1, space="rank"), []),
        (get_selector("average"), ["predictions"]),
        (get_selector("greedy_ensemble"), ["target", "predictions"]),
    ],
)
def test_an_input_counts_as_used_if_fit_names_it_or_the_method_says_so(method, used):
    train(method, TrainingData.of(rows(), ABSOLUTE))
    assert inputs_used(method) == used


def test_measured_costs_offer_neither_target_nor_loss():
    known, method = rows(), Reads()
    train(method, TrainingData.of(Rows(known.X, known.costs, known.row_ids), None))
    assert (method.seen_, inputs_used(method)) == ((None, ABSOLUTE), [])


@pytest.mark.parametrize("name", ["greedy_ensemble", "stacking"])
@pytest.mark.parametrize(
    ("loss", "best"), [(ABSOLUTE, np.log(2)), (SQUARED, 1), (pinball(0.9), np.log(10))]
)
def test_a_combiner_fits_the_loss(name, loss, best):
    known, method = rows(loss, 3000), get_selector(name, random_state=0)
    train(method, TrainingData.of(known, loss))
    assert method.combine(known.X, known.predictions).mean() == pytest.approx(best, abs=0.08)


def test_a_combiner_pays_only_for_the_learners_that_it_needs():
    known = rows()
    predictions = np.column_stack([known.target, known.target + 1])
    for name in ("greedy_ensemble", "stacking"):
        method = get_selector(name).fit(
            known.X, known.costs, target=known.target, predictions=predictions
        )
        assert method.called_.tolist() == [True, False]


@pytest.mark.parametrize("loss", [SQUARED, pinball(0.9)])
def test_sas_plus_reads_signed_errors_under_any_built_in_loss(loss):
    known, method = rows(loss), get_selector("sas_plus", steps=5, n_trees=2, random_state=0)
    train(method, TrainingData.of(known, loss))
    assert inputs_used(method) == ["target", "predictions"]
    head = method.head_[:9]
    observed = method.outcomes_.read(np.arange(9), head, head)[0]
    assert observed == pytest.approx(known.costs[:9] / known.costs.mean(axis=0).min(), rel=1e-4)


def test_a_subclass_that_hands_its_keywords_on_gets_the_loss_that_its_parent_takes():
    class Parent(Selector):
        def fit(self, X, costs, *, target=None, predictions=None, loss=ABSOLUTE):
            self.loss_ = loss

    class Child(Parent):
        def fit(self, X, costs, **kwargs):
            super().fit(X[:, :1], costs, **kwargs)

    child, ones = Child(), np.ones((3, 2))
    train(
        child, TrainingData.of(Rows.from_predictions(ones, ones[:, 0], ones, np.arange(3)), SQUARED)
    )
    assert child.loss_ is SQUARED and Need.LOSS in method_of(Child, "child").needs
