"""Run experiments as users do, and compare what they give."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from importlib.metadata import entry_points
from pathlib import Path

import pandas as pd
import psutil

from sas_openml import Experiment, run

ENVIRONMENT = {"PYTHONPATH": str(Path(__file__).parents[1])}


def run_quietly(out, **settings):
    defaults = {"jobs": 1, "report": False, "control": None, "folds": 2, "inner_folds": 2}
    return run(Experiment(out=out, **defaults | settings), progress=False)


def matrix_of(out, **settings):
    """Run one source with no method of its own, and return its matrix."""
    results = run_quietly(out, **{"selectors": "single_best"} | settings)
    return results.matrix(results.table["dataset"].iloc[0])


@contextmanager
def started(*arguments, module="sas_openml", **options):
    process = subprocess.Popen(
        [sys.executable, "-m", module, *map(str, arguments)],
        env=os.environ | ENVIRONMENT,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        **options,
    )
    with process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never came to hold"
        time.sleep(0.05)


def has_ended(process_id):
    try:
        return psutil.Process(process_id).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def numbers(directory):
    """The text of results.csv, but for the times."""
    table = pd.read_csv(directory / "results.csv", dtype=str)
    return table.drop(columns=["fit_seconds", "predict_seconds", "serve_seconds"]).to_csv(
        index=False
    )


def computed(directory):
    """The units that the log says were computed, over all commands so far."""
    lines = (directory / "run.log").read_text().splitlines()
    suffix = ": computed"
    return [
        line.split(" DEBUG ")[1].removesuffix(suffix) for line in lines if line.endswith(suffix)
    ]


def command(*arguments):
    """Run the command line in this process, and return its exit status."""
    (script,) = entry_points(group="console_scripts", name="sas-openml")
    return script.load()([str(argument) for argument in arguments])
