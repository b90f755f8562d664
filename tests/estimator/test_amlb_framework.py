"""AMLB is not a package, so a stand-in plays its part: a dataset, a config and one function."""

import importlib
import runpy
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import yaml

USER_DIR = Path(__file__).parents[2] / "benchmarks" / "amlb"


@pytest.fixture
def run(monkeypatch):
    """Return a function that runs one fold, and gives its result and what it saved."""
    definition = yaml.safe_load((USER_DIR / "frameworks.yaml").read_text())["SelectorRegressor"]
    saved = {}
    monkeypatch.syspath_prepend(USER_DIR)
    monkeypatch.setitem(sys.modules, "amlb.results", SimpleNamespace(save_predictions=saved.update))
    framework = importlib.import_module(definition["module"])
    monkeypatch.setattr(framework, "PYTHON", sys.executable)

    def run(train, test, kind, metric, portfolio, seconds=600):
        sides = [SimpleNamespace(X=side[["x"]], y=side[["y"]]) for side in (train, test)]
        config = SimpleNamespace(
            type=kind,
            metric=metric,
            seed=1,
            cores=1,
            max_runtime_seconds=seconds,
            framework_params={"selector": "single_best", "portfolio": portfolio, "_x": 1},
            output_predictions_file="out.csv",
        )
        return framework.run(SimpleNamespace(train=sides[0], test=sides[1]), config), saved

    return run


def test_it_fits_the_metric_on_its_cores_and_answers_in_order(run, tmp_path, monkeypatch):
    """A tenth of the targets are wild, so the mean is best by RMSE, and the median is not."""
    (tmp_path / "one_core.py").write_text(
        "import os\n"
        "from sklearn.linear_model import LinearRegression\n"
        "class Line(LinearRegression):\n"
        "    def fit(self, X, y):\n"
        "        assert os.environ['OMP_NUM_THREADS'] == '1'\n"
        "        return super().fit(X, y)\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    x = np.linspace(0, 1, 1200) ** 2
    train = pd.DataFrame({"x": x, "y": 10 * x + 100 * (np.arange(1200) % 10 == 5)})
    test = pd.DataFrame({"x": [0.9, 0.1], "y": [9.0, 1.0]})
    median = {"name": "sklearn.dummy.DummyRegressor", "params": {"strategy": "median"}}
    result, saved = run(train, test, "regression", "rmse", [median, "one_core:Line"])
    assert (result["models_count"], result["training_rows"]) == (2, 1200)
    assert saved["predictions"] == pytest.approx([19, 11], abs=0.5)
    assert (list(saved["truth"]), saved["output_file"]) == ([9, 1], "out.csv")
    assert "probabilities" not in saved


def test_a_sparse_task_with_classes_gets_a_column_for_each(run):
    x = np.maximum(0, np.linspace(-1, 1, 60))
    train = pd.DataFrame({"x": x, "y": 1.0 * (x > 0.3)}).astype(pd.SparseDtype(float, 0))
    test = pd.DataFrame({"x": [0.9, 0, 1], "y": [1, 0, 2]}).astype(pd.SparseDtype(float, 0))
    _, saved = run(train, test, "classification", "auc", ["splines"])
    assert saved["probabilities_labels"] == ["0", "1", "2"]
    assert saved["probabilities"] == pytest.approx(np.eye(3)[[1, 0, 1]], abs=0.1)
    assert (list(saved["predictions"]), list(saved["truth"])) == (["1", "0", "1"], ["1", "0", "2"])


def test_it_stops_at_its_time_budget(run):
    table = pd.DataFrame({"x": np.arange(20.0) ** 2, "y": np.arange(20.0)})
    with pytest.raises(TimeoutError, match="time budget"):
        run(table, table, "regression", "mae", ["splines"], seconds=0.1)


@pytest.mark.parametrize(
    ("fitted", "seconds_left", "expected"),
    [(1000, 10**6, 10_000), (10_000, 100, 50_000), (10_000, 50, 35_000), (10_000, 15, 0)],
)
def test_a_larger_sample_is_fitted_only_if_there_is_time(fitted, seconds_left, expected):
    next_size = runpy.run_path(USER_DIR / "extensions/SelectorRegressor/exec.py")["next_size"]
    assert next_size(fitted, 50_000, 10, seconds_left) == expected
    assert next_size(50_000, 50_000, 10, seconds_left) == 0


def test_each_definition_stands_alone():
    definitions = yaml.safe_load((USER_DIR / "frameworks.yaml").read_text()).values()
    assert [set(one) for one in definitions] == [{"module", "version", "description", "params"}] * 2


def test_the_setup_looks_past_amlbs_own_python(tmp_path):
    def program(name, body):
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)

    def set_up():
        command = [shutil.which("bash"), USER_DIR / "extensions/SelectorRegressor/setup.sh"]
        return subprocess.run(command, env={"PATH": tmp_path}, capture_output=True, text=True)

    (tmp_path / "dirname").symlink_to(shutil.which("dirname"))
    program("make", 'test -f Makefile && echo "$@"')
    program("python3", "exit 1")
    assert "needs Python 3.11" in set_up().stderr
    program("python3.12", f'exec "{sys.executable}" "$@"')
    assert set_up().stdout.startswith("install PYTHON=python3.12 ")
