"""A user's own objects must reach the process that fits them."""

import sys
import threading
from types import ModuleType

from support.plugins import Tunable
from support.problems import planted_predictions
from support.running import run_quietly

SCRIPT = """
import numpy as np
from sas_openml.selectors import Selector

class Typed(Selector):
    def fit(self, X, costs):
        return self

    def predict(self, X):
        import beside_the_script
        return np.full(len(X), beside_the_script.CHOICE)
"""


def test_a_method_that_cannot_be_pickled_fails_alone(tmp_path):
    class Locked(Tunable):
        lock = threading.Lock()

    selectors = [("locked", Locked()), "random"]
    results = run_quietly(tmp_path, predictions=planted_predictions(40), selectors=selectors)
    errors = results.failures.set_index("method")["error"]
    assert list(errors.index) == ["locked"]
    assert "cannot be sent to a worker" in errors["locked"]


def test_workers_get_the_commands_modules_and_classes_from_main(tmp_path, monkeypatch):
    folder = tmp_path / "at 10:30"  # PYTHONPATH cannot hold a colon
    folder.mkdir()
    (folder / "beside_the_script.py").write_text("CHOICE = 1")
    monkeypatch.syspath_prepend(folder)
    script = ModuleType("__main__")
    monkeypatch.setitem(sys.modules, "__main__", script)
    exec(SCRIPT, vars(script))
    predictions = planted_predictions(40)
    results = run_quietly(tmp_path / "run", predictions=predictions, selectors=[script.Typed])
    choices = results.choices("table").query("method == 'Typed'")
    assert set(choices["choice"]) == {"right"}
