"""No GPU is at hand, so workers import a stand-in for torch that reads its cards from a file.

A machine's drivers and its build of torch are looked up privately, and are replaced there.
"""

import json
import os
from importlib import invalidate_caches

import numpy as np
import pytest
from support.problems import planted_predictions
from support.running import run_quietly

from sas_openml._engine import Resources, devices

pytestmark = pytest.mark.fresh_workers

TORCH = """
from pathlib import Path
from types import SimpleNamespace as Space

def machine():
    return (Path(__file__).parents[1] / "machine").read_text()

class Tensor: ...

backends = Space(cpu=Space(get_cpu_capability=lambda: "plain"))
cuda = Space(
    is_available=lambda: machine() != "none",
    device_count=lambda: 2,
    get_device_name=lambda name: "Card",
    empty_cache=lambda: None,
)
"""
PLUGIN = """
from pathlib import Path
import numpy as np
from sas_openml.selectors import Selector

class Network(Selector):
    uses_torch = True

    def __init__(self, device="auto", random_state=None, width=1):
        self.device = device
        self.random_state = random_state
        self.width = width

    @classmethod
    def config_space(cls):
        from ConfigSpace import ConfigurationSpace, Integer
        return ConfigurationSpace({"width": Integer("width", (1, 2), default=1)})

    def fit(self, X, costs):
        folder = Path(__file__).parent
        with (folder / "fits").open("a") as fits:
            print(self.device, file=fits)
        if self.device != "cpu" and (folder / "machine").read_text() == "full":
            raise RuntimeError("CUDA out of memory. Tried to allocate 2.00 GiB")
        return self

    def predict_scores(self, X):
        return np.zeros((len(X), 3))
"""


@pytest.fixture
def run_on(tmp_path, monkeypatch):
    """Resume one run on a machine, and return where it fitted, and its record."""
    pytest.importorskip("torch")  # so that this process keeps the real one
    (tmp_path / "torch").mkdir()
    (tmp_path / "torch/__init__.py").write_text(TORCH)
    (tmp_path / "torch/_dynamo.py").touch()
    (tmp_path / f"{tmp_path.name}.py").write_text(PLUGIN)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(devices, "library_versions", lambda: {"torch": "2.13.0"})
    monkeypatch.setattr(devices, "_DRIVERS", [tmp_path])
    invalidate_caches()

    def run_on(machine, **settings):
        (tmp_path / "machine").write_text(machine)
        fits = tmp_path / "fits"
        fits.write_text("")
        settings = {"predictions": planted_predictions(100), "n_seeds": 1} | settings
        table = run_quietly(
            tmp_path / "run", selectors=[f"{tmp_path.name}:Network"], **settings
        ).table
        assert (table["status"] == "ok").all()
        return fits.read_text().split(), json.loads((tmp_path / "run/run.json").read_text())

    return run_on


def kinds(fits):
    return [device.partition(":")[0] for device in fits]


def test_a_resumed_run_takes_no_result_of_another_device(run_on):
    for machine, fitted, recorded in [
        ("free", ["cuda"], "cuda"),
        ("none", ["cpu"], "cpu"),
        ("free", [], "cuda"),
    ]:
        fits, record = run_on(machine)
        assert (kinds(fits), list(record["devices"].values())) == (fitted, [[recorded]])
    assert record["processors"] == ["Card"]


def test_the_cpu_stands_in_for_a_full_card_until_that_has_room(run_on, tmp_path):
    for machine, fitted, recorded in [
        ("full", ["cuda", "cpu"], "cpu"),
        ("full", ["cuda"], "cpu"),
        ("free", ["cuda"], "cuda"),
    ]:
        fits, record = run_on(machine)
        assert (kinds(fits), list(record["devices"].values())) == (fitted, [[recorded]])
    assert "on the CPU, since the GPU ran out of memory" in (tmp_path / "run/run.log").read_text()


def test_a_full_card_is_not_taken_for_a_bad_configuration(run_on):
    fits, _ = run_on("full", tuning={"search": "grid", "budget": 2})
    assert kinds(fits) == ["cuda", "cpu", "cpu", "cpu"]  # both trials again, and the final fit


@pytest.mark.skipif(os.cpu_count() < 2, reason="needs two workers")
def test_two_workers_take_two_cards(run_on):
    assert list(np.unique(run_on("free", jobs=2, n_seeds=4)[0])) == ["cuda:0", "cuda:1"]


@pytest.mark.parametrize(
    ("torch", "options", "expected"),
    [
        ("2.13.0", {"job_extra_directives": ["--gres=gpu:1"]}, "cuda"),
        ("2.13.0", {"queue": "short"}, "cpu"),
        ("2.13.0+cpu", {"job_extra_directives": ["--gres=gpu:1"]}, "cpu"),
    ],
)
def test_on_slurm_the_jobs_request_decides(monkeypatch, tmp_path, torch, options, expected):
    monkeypatch.setattr(devices, "library_versions", lambda: {"torch": torch})
    assert devices.workers_device(Resources(scheduler="slurm", slurm=options), tmp_path) == expected
