"""The guide's example package, installed with pip and used through the command."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """Runs Python beside the installed example and a plugin whose module is missing."""
    folder = tmp_path_factory.mktemp("plugin")
    site = folder / "site"

    def run(*arguments):
        paths = [str(site), *filter(None, [os.environ.get("PYTHONPATH")])]
        done = subprocess.run(
            [sys.executable, *map(str, arguments)],
            cwd=folder,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    # pip builds in the source folder, so it gets a copy.
    source = shutil.copytree(DOCS / "example-selector", folder / "source")
    offline = ["--no-index", "--no-deps", "--no-build-isolation"]
    run("-m", "pip", "install", *offline, "--target", site, source)
    (broken := site / "broken-1.dist-info").mkdir()
    (broken / "METADATA").write_text("Name: broken\nVersion: 1\n")
    (broken / "entry_points.txt").write_text("[sas_openml.selectors]\nlost = nowhere:Selector\n")
    return run


def test_list_shows_the_example_and_names_the_broken_plugin(python):
    listed = python("-m", "sas_openml", "list")
    assert "tree A decision tree" in " ".join(listed.stdout.split())
    assert "lost" not in listed.stdout.split()
    assert "'lost'" in listed.stderr and "No module named 'nowhere'" in listed.stderr


def test_the_example_and_an_asf_selector_run_and_reach_the_report(python, tmp_path):
    x = np.tile([-2.0, -1, 1, 2], 20)
    columns = {"x": x, "target": x, "prediction_a": x + (x > 0), "prediction_b": x + 2 * (x < 0)}
    table = pd.DataFrame(columns).assign(split=np.repeat(["train", "test"], [60, 20]))
    table.to_csv(tmp_path / "planted.csv", index=False)
    out = tmp_path / "run"

    python(
        *("-m", "sas_openml", "run", "--predictions", tmp_path / "planted.csv"),
        *("--selectors", "tree,asf:PairwiseClassifier", "--jobs", 1, "--out", out),
    )

    mae = pd.read_csv(out / "results.csv").set_index("method")["mae"]
    assert mae[["single_best", "tree", "asf:PairwiseClassifier"]].tolist() == [0.5, 0, 0]
    page = (out / "report" / "index.html").read_text(encoding="utf-8")
    assert ">tree<" in page and ">asf:PairwiseClassifier<" in page
