"""A stored result is reused if, and only if, nothing that determines it has changed."""

import json
import sys

import numpy as np
import pytest
import yaml
from support.problems import curved_table, planted_predictions
from support.running import command, computed, run_quietly

from sas_openml import Results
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
        assert command("run", str(project / "e.yaml"), *flags) == 0
        fresh = [unit.split(", ")[1] for unit in computed(project / "run")[before:]]
        return Results.load(project / "run").summary().loc["mine:Mine", "mean_improvement"], fresh

    assert gain()[0] > 90
    (project / "helpers/deep.py").write_text("def tilt(): return +1 + 0")
    improvement, fresh = gain()
    assert improvement < -100 and fresh == ["mine:Mine"]
    (project / "helpers/deep.py").write_text('def tilt():\n    "Up."\n    return +1 + 0  # why')
    assert gain() == (improvement, [])
    assert gain("--fresh", "random") == (improvement, ["random"])
    assert gain() == (improvement, [])
    assert "mine" not in sys.modules and str(project) not in sys.path

    (project / "mine.py").unlink()
    assert command("verify", str(project / "run"), "--jobs", "1") == 1
    assert "mine:Mine: cannot be computed again" in capsys.readouterr().out


@pytest.mark.fresh_workers
def test_a_plugin_with_a_config_space_is_tuned_and_the_record_says_who_was(project, monkeypatch):
    (project / "helpers/deep.py").write_text("def tilt(): return 0")
    monkeypatch.chdir(project)
    flags = "--predictions planted.csv --selectors mine:Mine,random --tune grid --out run"
    assert command("run", *flags.split(), "--jobs", "1", "--no-report") == 0
    assert Results.load("run").summary().loc["mine:Mine", "mean_improvement"] > 90
    manifest = json.loads((project / "run/run.json").read_text())
    assert (manifest["tuned"], manifest["used"]["mine:Mine"]) == (["mine:Mine"], [])


def newly_computed(out, **settings):
    before = len(computed(out)) if (out / "run.log").exists() else 0
    table = {"frame": curved_table(60), "target": "y"}
    run_quietly(out, **{"tables": table, "folds": 1} | settings)
    return {unit.split(", ")[1] for unit in computed(out)[before:]}


def test_a_method_is_keyed_on_the_libraries_that_it_uses_and_no_others(tmp_path):
    run_quietly(tmp_path, predictions=planted_predictions(60), selectors="knn,stacking")
    code = json.loads((tmp_path / "run.json").read_text())["code"]
    heavy = {"torch", "lightgbm", "catboost"}
    assert (heavy & {*code["knn"]}, heavy & {*code["stacking"]}) == (set(), {"lightgbm"})


def test_the_loss_refits_only_the_learners_that_depend_on_it(tmp_path):
    settings = {"portfolio": "lasso,splines", "selectors": "oracle"}
    assert newly_computed(tmp_path, **settings) == {"lasso", "splines"}
    assert newly_computed(tmp_path, loss="squared", **settings) == {"splines"}
    assert "lasso" in newly_computed(tmp_path, tuning={"budget": 2}, **settings)
    assert "lasso" in newly_computed(tmp_path, tuning={"budget": 2}, loss="squared", **settings)


@pytest.mark.fresh_workers
def test_an_edit_during_the_run_is_caught(project):
    edit = "import pathlib\ndef tilt():\n    pathlib.Path(__file__).write_text('')\n    return 1"
    (project / "helpers/deep.py").write_text(edit)
    assert command("run", project / "e.yaml") == 1
    assert (
        "deep.py was edited during the run"
        in Results.load(project / "run").failures["error"].item()
    )


def constant(choice):
    class Constant(Selector):
        def fit(self, X, costs):
            self.n_ = costs.shape[1]
            return super().set_params()

        def predict_scores(self, X):
            return np.tile(np.arange(self.n_) != choice, (len(X), 1))

    return Constant


def test_two_classes_from_one_function_share_neither_a_fit_nor_a_key(tmp_path):
    def costs(**methods):
        table = run_quietly(
            tmp_path, predictions=planted_predictions(60), selectors=[*methods.items()]
        ).table
        return table.set_index("method")["cost"]

    first = costs(a=constant(0), b=constant(1)(), c=constant(0)())
    assert first[["a", "b", "c"]].tolist() == first[["left", "right", "left"]].tolist()
    assert costs(a=constant(2))["a"] == first["fair"]


def test_a_name_that_comes_to_stand_for_another_class_is_refitted(tmp_path):
    def refitted(name):
        (tmp_path / "alias.py").write_text(f"from sklearn.linear_model import {name} as Model")
        settings = {"portfolio": "alias:Model", "selectors": "oracle", "module_folders": tmp_path}
        return newly_computed(tmp_path / "run", **settings)

    assert [refitted(name) for name in ("Ridge", "Ridge", "HuberRegressor")] == [
        {"alias:Model"},
        set(),
        {"alias:Model"},
    ]
