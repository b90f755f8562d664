"""AMLB is not a package, so a stand-in plays its part: a dataset, a config and its scoring."""

import ast
import importlib
import os
import runpy
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import yaml

CHECKOUT = Path(__file__).resolve().parents[2]
USER_DIR = CHECKOUT / "benchmarks" / "amlb"
MODULE = USER_DIR / "extensions" / "SelectorRegressor"
LINE = "sklearn.linear_model.LinearRegression"
LEARNERS = """
import os, signal
from sklearn.linear_model import LinearRegression

class OneThread(LinearRegression):
    def fit(self, X, y):
        assert os.environ["OMP_NUM_THREADS"] == "1"
        if hasattr(os, "sched_getaffinity"):
            assert os.sched_getaffinity(0) == os.sched_getaffinity(os.getppid())
        return super().fit(X, y)

class Broken(LinearRegression):
    def fit(self, X, y):
        raise ValueError("broken")

class Greedy(LinearRegression):
    def fit(self, X, y):
        if len(X) > 1000:
            os.kill(os.getpid(), signal.SIGKILL)
        return super().fit(X, y)
"""


@pytest.fixture
def framework(monkeypatch):
    definition = yaml.safe_load((USER_DIR / "frameworks.yaml").read_text())["SelectorRegressor"]
    monkeypatch.syspath_prepend(USER_DIR)
    module = importlib.import_module(definition["module"])
    monkeypatch.setattr(module, "PYTHON", sys.executable)
    return module


@pytest.fixture
def run(framework, monkeypatch, tmp_path):
    """Return a function that runs one fold, and gives its row of results and what it saved."""

    class TaskResult:
        def compute_score(self, result=None, meta_result=None):
            """As in AMLB, its own `info` wins over the framework's."""
            return SimpleNamespace(**meta_result | {"info": None})

    saved = {}
    results = SimpleNamespace(save_predictions=saved.update, TaskResult=TaskResult)
    monkeypatch.setitem(sys.modules, "amlb.results", results)
    (tmp_path / "learners.py").write_text(LEARNERS)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")

    def run(train, test, portfolio, kind="regression", metric="rmse", seconds=600, **params):
        sides = [SimpleNamespace(X=side[["x"]], y=side[["y"]]) for side in (train, test)]
        config = SimpleNamespace(
            type=kind,
            metric=metric,
            seed=1,
            cores=1,
            max_runtime_seconds=seconds,
            framework_params={"selector": "single_best", "portfolio": portfolio, "_x": 1} | params,
            output_predictions_file="out.csv",
        )
        returned = framework.run(SimpleNamespace(train=sides[0], test=sides[1]), config)
        return TaskResult().compute_score(meta_result=returned), saved

    return run


def on_a_line(n_rows):
    x = np.linspace(0, 1, n_rows) ** 2
    return pd.DataFrame({"x": x, "y": 10 * x})


TWO_ROWS = pd.DataFrame({"x": [0.9, 0.1], "y": [9.0, 1.0]})


def test_it_fits_the_metric_on_unpinned_threads_and_answers_in_order(run):
    """A tenth of the targets are wild, so the mean is best by RMSE, and the median is not."""
    train = on_a_line(1200)
    train.loc[5::10, "y"] += 100
    median = {"name": "sklearn.dummy.DummyRegressor", "params": {"strategy": "median"}}
    row, saved = run(train, TWO_ROWS, [median, "learners:OneThread"])
    assert (row.models_count, row.training_rows, row.info) == (2, 1200, None)
    assert saved["predictions"] == pytest.approx([19, 11], abs=0.5)
    assert (list(saved["truth"]), saved["output_file"]) == ([9, 1], "out.csv")
    assert "probabilities" not in saved


def test_a_sparse_task_with_classes_gets_a_column_for_each(run):
    x = np.maximum(0, np.linspace(-1, 1, 60))
    train = pd.DataFrame({"x": x, "y": np.where(x > 0.3, 10.0, 2.0)})
    test = pd.DataFrame({"x": [0.9, 0, 1], "y": [10, 2, 1]})
    sparse = pd.SparseDtype(float, 0)
    _, saved = run(train.astype(sparse), test.astype(sparse), ["splines"], "classification", "auc")
    assert saved["probabilities_labels"] == ["1", "10", "2"]
    assert saved["probabilities"] == pytest.approx(np.eye(3)[[1, 2, 1]], abs=0.1)
    assert list(saved["predictions"]) == ["10", "2", "10"]
    assert list(saved["truth"]) == ["10", "2", "1"]


def test_an_answer_outlasts_the_crash_of_a_larger_fit_and_info_says_what_it_is(run):
    row, saved = run(on_a_line(3000), TWO_ROWS, ["learners:Broken", "learners:Greedy", LINE])
    assert saved["predictions"] == pytest.approx([9, 1])
    assert row.info == (
        "Fitted 1 of 3 learners (learners:Greedy) on 1,000 of 3,000 rows. "
        "Failed: learners:Broken. A larger fit crashed: ended by signal 9"
    )


def test_a_fit_that_runs_out_of_time_counts_as_training(run, framework, monkeypatch):
    clock = SimpleNamespace(now=0.0)

    def answer_once_and_time_out(command, timeout, **options):
        fold = runpy.run_path(command[1])["Fold"](command[2], {"portfolio": [LINE, "lasso"]}, False)
        fold.model.set_params(selector="single_best")
        fold.answer(n_rows=40, n_learners=1)
        clock.now += timeout
        raise subprocess.TimeoutExpired(command, timeout)

    stand_in = SimpleNamespace(**vars(subprocess) | {"run": answer_once_and_time_out})
    monkeypatch.setattr(framework, "subprocess", stand_in)
    monkeypatch.setattr(framework, "time", SimpleNamespace(time=lambda: clock.now))
    row, _ = run(on_a_line(100), TWO_ROWS, [LINE, "lasso"], seconds=30)
    assert row.training_duration + row.predict_duration == pytest.approx(30)
    assert row.info.endswith("on 40 of 100 rows. There was no time for more.")


def test_a_wrong_setting_is_an_error_and_no_other_model_answers(run):
    with pytest.raises(RuntimeError, match="stackign"):
        run(on_a_line(20), TWO_ROWS, [LINE], selector="stackign")


def test_it_stops_at_its_time_budget(run):
    with pytest.raises(TimeoutError, match="time budget"):
        run(on_a_line(20), TWO_ROWS, ["splines"], seconds=0.1)


@pytest.mark.parametrize(
    ("size", "full_size", "seconds_left", "expected"),
    [
        (1000, 50_000, 10**6, 10_000),
        (10_000, 50_000, 120, 50_000),
        (10_000, 50_000, 90, 30_000),
        (10_000, 50_000, 15, 15_000),
        (10_000, 12_000, 15, 12_000),
        (1, 7, 15, 2),
        (1, 7, 600, 7),
    ],
)
def test_the_next_fit_grows_with_the_time_left(size, full_size, seconds_left, expected):
    next_size = runpy.run_path(MODULE / "exec.py")["next_size"]
    assert next_size(size, full_size, 10, seconds_left) == expected


def test_amlb_can_load_each_definition_and_parse_its_side():
    definitions = yaml.safe_load((USER_DIR / "frameworks.yaml").read_text()).values()
    assert [set(one) for one in definitions] == [{"module", "version", "description", "params"}] * 2
    ast.parse((MODULE / "__init__.py").read_text(), feature_version=(3, 9))


@pytest.fixture
def set_up(tmp_path):
    """Return a function that runs a copy of the setup, whose Pythons only print their arguments."""
    programs = tmp_path / "bin"
    programs.mkdir()
    for name in ("dirname", "mktemp", "mkdir", "rm", "tar", "touch", "make", "cp"):
        (programs / name).symlink_to(shutil.which(name))
    scripts = {
        "python3": "exit 1",  # AMLB's own
        "uname": "echo Linux",
        "newer": 'if [ "$2" = venv ]; then mkdir -p "$3/bin"; cp "$0" "$3/bin/python"; fi\n'
        '[ "$1" = -c ] || echo "python $*"',
    }
    for name, body in scripts.items():
        (programs / name).write_text(f"#!/bin/sh\n{body}\n")
        (programs / name).chmod(0o755)
    copy = tmp_path / "user folder" / "extensions" / "SelectorRegressor"
    copy.mkdir(parents=True)
    shutil.copy(MODULE / "setup.sh", copy)

    def set_up(**environment):
        command = [shutil.which("bash"), copy / "setup.sh"]
        environment["PATH"] = os.fspath(programs)
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    set_up.folder = copy
    return set_up


def test_the_setup_works_outside_the_checkout_and_installs_the_cpu_torch_first(set_up):
    assert "Set SAS_OPENML_SOURCE" in set_up(PYTHON="newer").stderr
    assert "needs Python 3.11" in set_up(SAS_OPENML_SOURCE=CHECKOUT).stderr
    done = set_up(PYTHON="newer", SAS_OPENML_SOURCE=CHECKOUT)
    torch, ours = (line for line in done.stdout.splitlines() if line.startswith("python -m pip"))
    assert torch.endswith("+cpu")
    assert ours == f"python -m pip install {CHECKOUT}"
    assert (set_up.folder / "venv" / "bin" / "python").exists()


def test_the_setup_takes_an_archive_beside_it(set_up):
    with tarfile.open(set_up.folder / "sas-openml.source", "w") as archive:
        for name in ("Makefile", "sas_openml/__init__.py"):
            archive.add(CHECKOUT / name, name)
    done = set_up(PYTHON="newer")
    assert done.returncode == 0
    assert done.stdout.splitlines()[-1].endswith("/source")
