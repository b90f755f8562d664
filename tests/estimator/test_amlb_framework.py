"""AMLB is not a package, so a stand-in plays its part: a dataset, a config and one function."""

import importlib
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


def side(x):
    return SimpleNamespace(X=pd.DataFrame({"x": x}), y=pd.DataFrame({"y": 3 * x}))


def test_the_framework_predicts_the_test_rows_in_order(monkeypatch):
    definition = yaml.safe_load((USER_DIR / "frameworks.yaml").read_text())["SelectorRegressor"]
    saved = {}
    monkeypatch.syspath_prepend(USER_DIR)
    monkeypatch.setitem(sys.modules, "amlb.results", SimpleNamespace(save_predictions=saved.update))
    framework = importlib.import_module(definition["module"])
    monkeypatch.setattr(framework, "PYTHON", sys.executable)

    dataset = SimpleNamespace(train=side(np.arange(50.0)), test=side(np.array([20.5, 10.5])))
    params = {"selector": "knn", "portfolio": ["sklearn.linear_model.LinearRegression"], "_x": 1}
    config = SimpleNamespace(
        type="regression", seed=1, framework_params=params, output_predictions_file="out.csv"
    )
    assert framework.run(dataset, config)["models_count"] == 1
    assert saved["predictions"] == pytest.approx([61.5, 31.5])
    assert list(saved["truth"]) == [61.5, 31.5]
    assert saved["output_file"] == "out.csv"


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
