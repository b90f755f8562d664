"""A stored result is reused if, and only if, nothing that determines it has changed."""

import sys

import numpy as np
import pytest
import yaml
from support.problems import curved_table, planted_predictions
from support.running import computed

from sas_openml import Experiment, Results
from sas_openml._cli import main
from sas_openml._config import fingerprint
from sas_openml._config.plugin_folders import importing_from
from sas_openml._config.values import value_hash
from sas_openml._run.planning.plan import plan_of
from sas_openml._store import RunFolder
from sas_openml.selectors import Selector

PLUGIN = """\
import numpy as np
from ConfigSpace import ConfigurationSpace, Integer
from sas_openml.selectors import Selector

class Mine(Selector):
    def __init__(self, sign=0):
        self.sign = sign

    @classmethod
    def config_space(cls):
        return ConfigurationSpace({"sign": Integer("sign", (-1, 1), default=0)})

    def fit(self, X, costs):
        return self

    def predict_scores(self, X):
        from helpers import inner
        return np.column_stack([self.sign * X[:, 0], inner.tilt() * X[:, 0], np.ones(len(X))])
"""


@pytest.fixture
def project(tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)
    (tmp_path / "helpers").mkdir()
    (tmp_path / "helpers/__init__.py").touch()
    (tmp_path / "helpers/inner.py").write_text("from .deep import tilt")
    (tmp_path / "helpers/deep.py").write_text("def tilt(): return -1")
    planted_predictions().to_csv(tmp_path / "planted.csv", index=False)
    settings = {"predictions": "planted.csv", "selectors": ["mine:Mine", "random"], "control": None}
    (tmp_path / "e.yaml").write_text(
        yaml.safe_dump(settings | {"out": "run", "jobs": 1, "report": False})
    )
    return tmp_path


@pytest.mark.fresh_workers
def test_a_plugin_beside_the_file_is_found_recomputed_and_verified(project, capsys):
    def gain(*flags):
        before = len(computed(project / "run")) if (project / "run").exists() else 0
        assert main(["run", str(project / "e.yaml"), *flags]) == 0
        fresh = [unit.split(", ")[1] for unit in computed(project / "run")[before:]]
        return Results.load(project / "run").summary().loc["mine:Mine", "mean_improvement"], fresh

    assert gain()[0] > 90
    (project / "helpers/deep.py").write_text("def tilt(): return +1 + 0")
    improvement, fresh = gain()
    assert improvement < -100 and fresh == ["mine:Mine"]
    assert gain("--fresh", "random") == (improvement, ["random"])
    assert gain() == (improvement, [])
    assert "mine" not in sys.modules and str(project) not in sys.path

    (project / "mine.py").unlink()
    assert main(["verify", str(project / "run"), "--jobs", "1"]) == 1
    assert "mine:Mine: cannot be computed again" in capsys.readouterr().out


@pytest.mark.fresh_workers
def test_a_plugin_with_a_config_space_is_tuned_and_the_record_says_who_was(project, monkeypatch):
    (project / "helpers/deep.py").write_text("def tilt(): return 0")
    monkeypatch.chdir(project)
    flags = "--predictions planted.csv --selectors mine:Mine,random --tune grid --out run"
    assert main(["run", *flags.split(), "--jobs", "1", "--no-report"]) == 0
    assert Results.load("run").summary().loc["mine:Mine", "mean_improvement"] > 90
    manifest = RunFolder("run").manifest
    assert (manifest.tuned, manifest.used["mine:Mine"]) == (["mine:Mine"], [])


def keys(**settings):
    usual = {"portfolio": "lasso,lightgbm", "selectors": "knn,sas,stacking"}
    plan = plan_of(Experiment(tables={"frame": curved_table(), "target": "y"}, **usual | settings))
    return {one.label: one.key(plan.terms) for one in (*plan.filling.learners, *plan.panel.methods)}


def changed(before, after):
    return {label for label in before if before[label] != after[label]}


@pytest.mark.parametrize(
    ("library", "users"),
    [("torch", {"sas"}), ("lightgbm", {"lightgbm", "stacking"}), ("catboost", set())],
)
def test_an_upgrade_refits_only_what_uses_the_library(monkeypatch, library, users):
    before, real = keys(), fingerprint._with_requirements
    monkeypatch.setattr(
        fingerprint,
        "_with_requirements",
        lambda name: {name: "99"} if name == library else real(name),
    )
    assert changed(before, keys()) == users


def test_the_loss_refits_only_what_depends_on_it():
    assert changed(keys(), keys(loss="squared")) == {"sas", "stacking"}
    tuning = {"selectors": False}
    assert "lasso" in changed(keys(tuning=tuning), keys(tuning=tuning, loss="squared"))


def test_a_search_range_counts_only_for_a_search(monkeypatch):
    from sas_openml._portfolio import catalogue

    plain, tuned, real = keys(), keys(tuning={}), catalogue.load_space
    monkeypatch.setattr(
        catalogue, "load_space", lambda name: real("ransac" if name == "lasso" else name)
    )
    assert (changed(plain, keys()), changed(tuned, keys(tuning={}))) == (set(), {"lasso"})


def test_our_own_helpers_count_and_the_report_does_not():
    reached = plan_of(Experiment(predictions="p.csv", selectors="knn")).panel.methods[0].code
    assert {"sas_openml.selectors._parts.scaling", "sas_openml._core.splits"} <= reached.keys()
    assert not [name for name in reached if "_report" in name or "_portfolio" in name]


def test_a_comment_changes_no_key_and_an_edit_during_the_run_is_caught(project):
    def method():
        with importing_from([project]):
            return plan_of(Experiment(predictions="p.csv", selectors="mine:Mine")).panel.methods[0]

    before = method()
    (project / "helpers/deep.py").write_text("def tilt():\n    return -1  # why")
    assert method().code == before.code
    before.check_unchanged()
    (project / "helpers/deep.py").write_text("def tilt(): return 2")
    with pytest.raises(RuntimeError, match=r"deep\.py was edited during the run"):
        before.check_unchanged()


def constant(choice):
    class Constant(Selector):
        def fit(self, X, costs):
            self.n_ = costs.shape[1]
            return super().set_params()

        def predict_scores(self, X):
            return np.tile(np.arange(self.n_) != choice, (len(X), 1))

    return Constant


def test_two_classes_from_one_function_share_neither_a_fit_nor_a_key():
    methods = [("a", constant(0)), ("b", constant(1)()), ("c", constant(0)())]
    plan = plan_of(Experiment(predictions="p.csv", selectors=methods))
    assert [[method.label for method in fit] for fit in plan.panel._fits()] == [["a", "c"], ["b"]]
    a, b, c = (method.key(plan.terms) for method in plan.panel.methods)
    assert a == c != b


def test_a_scripts_class_counts_with_the_variables_that_it_reads():
    def hashed(k, comment=""):
        script = {"__name__": "__main__", "K": k}
        exec(f"{comment}\nclass Mine:\n    def fit(self): return [K for _ in 'x']", script)
        return value_hash(script["Mine"])

    assert hashed(3) == hashed(3, "# one\n# two") != hashed(5)


def test_a_name_that_comes_to_stand_for_another_class_changes_the_key(tmp_path):
    def key(name):
        (tmp_path / "alias.py").write_text(f"from sklearn.linear_model import {name} as Model")
        with importing_from([tmp_path]):
            return keys(portfolio="alias:Model", selectors="oracle")

    assert key("Ridge") == key("Ridge") != key("HuberRegressor")
