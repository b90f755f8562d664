"""Selectors of other packages through the command. The tutorial's test installs one with pip."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.running import command

ENTRY_POINTS = """[sas_openml.selectors]
tree = tree_selector:TreeSelector
lost = nowhere:Selector
"""


@pytest.fixture(autouse=True)
def plugins(tmp_path, monkeypatch, installed):
    """The example, and a plugin whose module is missing."""
    about = tmp_path / "site" / "plugins-1.dist-info"
    about.mkdir(parents=True)
    (about / "METADATA").write_text("Name: plugins\nVersion: 1\n")
    (about / "entry_points.txt").write_text(ENTRY_POINTS)
    installed(about.parent)
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "docs" / "example-selector")
    yield
    sys.modules.pop("tree_selector", None)  # The tutorial installs its own.


def test_list_shows_the_example_and_names_the_broken_plugin(capsys):
    assert command("list") == 0
    listed = capsys.readouterr()
    assert "tree A decision tree" in " ".join(listed.out.split())
    assert "lost" not in listed.out.split()
    assert "'lost'" in listed.err and "No module named 'nowhere'" in listed.err


def test_the_example_and_an_asf_selector_run_and_reach_the_report(tmp_path, no_figures):
    x = np.tile([-2.0, -1, 1, 2], 20)
    columns = {"x": x, "target": x, "prediction_a": x + (x > 0), "prediction_b": x + 2 * (x < 0)}
    table = pd.DataFrame(columns).assign(split=np.repeat(["train", "test"], [60, 20]))
    table.to_csv(tmp_path / "planted.csv", index=False)
    out = tmp_path / "run"

    flags = ["--selectors", "tree,asf:PairwiseClassifier", "--jobs", 1, "--out", out]
    assert command("run", "--predictions", tmp_path / "planted.csv", *flags) == 0

    mae = pd.read_csv(out / "results.csv").set_index("method")["mae"]
    assert mae[["single_best", "tree", "asf:PairwiseClassifier"]].tolist() == [0.5, 0, 0]
    page = (out / "report" / "index.html").read_text(encoding="utf-8")
    assert ">tree<" in page and ">asf:PairwiseClassifier<" in page
