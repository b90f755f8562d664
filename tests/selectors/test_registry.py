"""Finding a method by its name."""

import sys
from importlib.metadata import entry_points

import numpy as np
import pytest

from sas_openml import InputError, selectors
from sas_openml.selectors import SiameseSelector, get_selector
from sas_openml.testing import check_selector


@pytest.mark.parametrize(
    "name", ["sas", "sas_openml.selectors.SiameseSelector", "sas_openml.selectors:SiameseSelector"]
)
def test_a_method_is_found_by_name_or_import_path(name):
    selector = get_selector(name, k=5, random_state=3)
    assert (type(selector), selector.k, selector.random_state) == (SiameseSelector, 5, 3)


@pytest.mark.parametrize(
    ("name", "params", "message"),
    [
        ("sas_pluss", {}, "Unknown selector 'sas_pluss'. Did you mean 'sas_plus'"),
        ("orcale", {}, "Did you mean 'oracle'"),
        ("oracle", {}, "needs the test rows' costs"),
        ("single_best_all_rows", {}, "refits a learner"),
        ("sas", {"paring": "cluster"}, "no parameter 'paring'. Did you mean 'pairing'"),
        ("sas", {"name": "x"}, "no parameter 'name'"),
        ("average", {"k": 1}, "It takes none"),
        ("nowhere.Selector", {}, "No module named 'nowhere'"),
        ("sklearn.linear_model.Ridge", {}, "must be a subclass"),
        ("asf:SUNY", {}, "Did you mean 'asf:SUNNY'"),
        ("asf:VirtualBestSolver", {}, "Unknown selector"),
        ("asf:PairwiseClassifier", {"use_weight": 0}, "Did you mean 'use_weights'"),
        ("asf:SUNNY", {"maximize": True}, "no parameter 'maximize'"),
    ],
)
def test_a_mistake_is_named(name, params, message):
    with pytest.raises(InputError, match=message):
        get_selector(name, **params)


def test_the_path_in_an_old_models_recipe_still_finds_a_class_that_has_moved():
    found = get_selector("sas_openml.selectors._baselines:ForestSelector")
    assert type(found) is selectors.ForestSelector


def test_every_built_in_is_exported():
    exported = [getattr(selectors, name) for name in selectors.__all__]
    entries = entry_points(group="sas_openml.selectors")
    built_in = [entry.name for entry in entries if entry.value.startswith("sas_openml.")]
    assert len(built_in) >= 22
    assert all(type(get_selector(name)) in exported for name in built_in)


@pytest.fixture
def plugins(tmp_path, installed):
    (tmp_path / "exits_on_import.py").write_text("raise SystemExit('no licence')")
    (info := tmp_path / "plugins-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: plugins\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[sas_openml.selectors]\n"
        "exits = exits_on_import:Selector\nnot_a_selector = math:pi\nsas = math:pi\n"
    )
    installed(tmp_path)


def test_a_broken_plugin_is_named_and_skipped(plugins):
    assert type(get_selector("sas")) is SiameseSelector
    with pytest.raises(InputError, match=r"'not_a_selector' is unusable.*must be a subclass"):
        get_selector("not_a_selector")
    with pytest.raises(InputError, match=r"'exits' is unusable.*no licence"):
        get_selector("exits")


def test_asf_missing_gives_an_install_hint(monkeypatch):
    monkeypatch.setitem(sys.modules, "asf", None)
    with pytest.raises(InputError, match=r"pip install 'sas-openml\[asf\]'"):
        get_selector("asf:SUNNY")


def test_asf_pairwise_classifier_keeps_the_contract():
    check_selector(get_selector("asf:PairwiseClassifier"))


def test_asf_gets_its_parameters_and_no_gaps():
    X = np.append(np.linspace(-1, 1, 40), np.nan)[:, None]
    selector = get_selector("asf:SNNAP", k=3, top_n=1, random_state=0)
    selector.fit(X, np.eye(2)[(X[:, 0] > 0) * 1] + 1)
    assert selector.selector_.k == 3
    assert selector.predict([[-0.8], [0.8]]).tolist() == [1, 0]
