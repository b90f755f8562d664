"""What counts as a change of code. tests/run/test_staleness.py follows it through a run."""

import json
import sys
from pathlib import Path
from types import ModuleType

import pytest
from support.problems import curved_table, planted_predictions
from support.running import computed, run_quietly

import sas_openml

CODE = """\
from sas_openml.selectors import Selector
class Mine(Selector):
    k = 3
    def fit(self, X, costs):
        x = len(X)
        if x:
            x += 1
        print("fitted", [x, 1], [])
        return self
    def predict_scores(self, X):
        return [[0, 1, 2]] * len(X)
"""
SAME = {
    "a comment": CODE.replace("k = 3", "k = 3  # why"),
    "layout": "\n\n" + CODE.replace("[x, 1]", "[\n x,\n 1,\n]").replace('"', "'"),
    "the module's docstring": '"""About."""\n' + CODE,
    "a class's docstring": CODE.replace("(Selector):", '(Selector):\n    """About."""'),
    "an attribute's docstring": CODE.replace("k = 3", 'k = 3\n    """About."""'),
    "a method's docstring": CODE.replace("costs):", 'costs):\n        """About."""'),
}
OTHER = {
    "a number": CODE.replace("3", "4"),
    "a number's type": CODE.replace("3", "3.0"),
    "a number as text": CODE.replace("3", "'3'"),
    "text": CODE.replace("fitted", "done"),
    "an operator": CODE.replace("+=", "-="),
    "indentation": CODE.replace("print", "    print"),
    "brackets": CODE.replace("[x, 1], []", "[x], [1]"),
}


@pytest.fixture(params=["file", "script"])
def plugin(request, tmp_path, monkeypatch):
    """Return a function that makes an experiment's entry from a plugin's code."""

    def in_a_file(number, code):
        (tmp_path / f"edited_{number}.py").write_text(code)
        return f"edited_{number}:Mine"

    def in_a_script(number, code):
        variables = {"__name__": "__main__"}
        exec(code, variables)
        return variables["Mine"]

    # The script's file stays as it is, so only the class itself can show an edit.
    script = ModuleType("__main__")
    script.__file__ = str(tmp_path / "script.py")
    Path(script.__file__).touch()
    monkeypatch.setitem(sys.modules, "__main__", script)
    return in_a_file if request.param == "file" else in_a_script


def test_an_edit_counts_unless_it_cannot_change_a_number(plugin, tmp_path):
    def run(codes):
        selectors = [
            {"label": edit, "name": plugin(number, code)}
            for number, (edit, code) in enumerate(codes.items())
        ]
        settings = {"predictions": planted_predictions(40), "module_folders": tmp_path}
        assert run_quietly(tmp_path / "run", selectors=selectors, **settings).failures.empty
        return [unit.split(", ")[1] for unit in computed(tmp_path / "run")]

    edited = SAME | OTHER
    assert CODE not in edited.values()
    before = run(dict.fromkeys(edited, CODE))
    assert sorted(run(edited)[len(before) :]) == sorted(OTHER)


def recorded_code(out):
    return json.loads((out / "run.json").read_text())["code"]


def test_our_own_source_is_never_read(tmp_path, monkeypatch):
    read = []
    read_bytes = Path.read_bytes

    def noted(path):
        read.append(path)
        return read_bytes(path)

    monkeypatch.setattr(Path, "read_bytes", noted)
    run_quietly(tmp_path, predictions=planted_predictions(40), selectors="knn")
    ours = Path(sas_openml.__file__).parent
    assert [path for path in read if path.suffix == ".py" and path.is_relative_to(ours)] == []
    parts = recorded_code(tmp_path)["knn"]
    assert {"sas_openml", "numpy", "scikit-learn"} <= parts.keys()
    assert [part for part in parts if part.startswith("sas_openml.")] == []


def test_a_plugin_that_imports_us_rests_on_every_built_in(tmp_path):
    learner = """
class Mean:
    def fit(self, X, y):
        {}
        self.mean = y.mean()
    def predict(self, X):
        return [self.mean] * len(X)
"""
    (tmp_path / "alone.py").write_text(learner.format("import numpy"))
    (tmp_path / "calling.py").write_text(learner.format("from sas_openml import selectors"))
    table = {"frame": curved_table(40), "target": "y"}
    settings = {"selectors": "oracle", "folds": 1, "module_folders": tmp_path}
    run_quietly(tmp_path / "run", tables=table, portfolio="alone:Mean,calling:Mean", **settings)
    alone, calling = (
        recorded_code(tmp_path / "run")[f"{name}:Mean"] for name in ("alone", "calling")
    )
    of_every_learner = {"python", "sas_openml", "amltk", "numpy", "pandas", "scikit-learn", "scipy"}
    assert alone.keys() == of_every_learner | {"alone"}
    assert "methods" not in alone["sas_openml"]
    assert {"torch", "lightgbm", "catboost"} <= calling.keys()
    assert "learners" in calling["sas_openml"] and "methods" in calling["sas_openml"]
