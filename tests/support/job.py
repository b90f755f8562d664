from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml

from support.problems import QUICK_TREE, curved_table
from support.running import command, numbers


@dataclass
class Job:
    """An experiment of 2 folds x (3 learners + 2 selectors) that can be made to stall half-way."""

    folder: Path
    n_units = 10

    def __post_init__(self):
        curved_table().to_csv(self.folder / "curved.csv", index=False)
        params = {"folder": str(self.folder), "free": 2}
        witness = {"name": "support.misbehaving.Witness", "label": "witness", "params": params}
        settings = {
            "tables": [{"path": "curved.csv", "target": "y"}],
            "portfolio": ["sgd", QUICK_TREE, witness],
            "selectors": ["rf_regression", "random"],
            "control": None,
            "folds": 2,
            "protocol": "crossfit",  # two fits of a learner on each fold, which tests count
            "inner_folds": 2,
            "jobs": 1,
            "report": False,
            "out": "run",
        }
        (self.folder / "job.yaml").write_text(yaml.safe_dump(settings))
        self.arguments = ["run", str(self.folder / "job.yaml")]
        self.out = self.folder / "run"
        self.stall = self.folder / "stall"


@pytest.fixture
def job(tmp_path):
    return Job(tmp_path)


@pytest.fixture(scope="session")
def unbroken_numbers(tmp_path_factory):
    job = Job(tmp_path_factory.mktemp("unbroken"))
    assert command(*job.arguments) == 0
    return numbers(job.out)
