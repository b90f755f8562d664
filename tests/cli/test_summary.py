"""The table and the verdict that `run` prints at its end."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from support.running import command

from sas_openml import Results


@pytest.fixture
def printed_for(tmp_path, capsys):
    """Run knn under a label, on tables where the sign of x tells the cheaper algorithm."""

    def printed_for(label, n_datasets):
        random = np.random.default_rng(0)
        paths = [str(tmp_path / f"costs{number}.csv") for number in range(n_datasets)]
        for path in paths:
            x, noise = random.normal(size=(2, 60))
            split = ["train", "test"] * 30
            columns = {"x": x, "cost_a": 5 + x, "cost_b": 5 - x + noise, "split": split}
            pd.DataFrame(columns).to_csv(path, index=False)
        selectors = [{"name": "knn", "label": label, "params": {"k": 5}}]
        settings = {"costs": paths, "selectors": selectors, "control": None, "out": "run"}
        (tmp_path / "it.yaml").write_text(json.dumps(settings))
        assert command("run", tmp_path / "it.yaml", "--jobs", 1, "--no-report") == 0
        return capsys.readouterr().out

    return printed_for


@pytest.mark.parametrize("n_datasets", [1, 7])
def test_one_table_fits_80_columns_with_whole_names(printed_for, tmp_path, monkeypatch, n_datasets):
    monkeypatch.setenv("COLUMNS", "40")
    name = "my_package.selectors.trees:ShallowTreeSelector"
    printed = printed_for(name, n_datasets)
    found = Results.load(tmp_path / "run").findings()
    table, verdict = printed.split(found.headline)
    assert max(map(len, table.splitlines())) <= 80

    (row,) = (line for line in table.splitlines() if line.startswith(name))
    shown = [float(number) for number in re.findall(r"[+-][\d.]+", row)[:3]]
    gain = found.leaderboard.loc[name, ["mean", "mean_low", "mean_high"]]
    assert shown == pytest.approx(list(gain), abs=0.005)
    assert verdict.strip().splitlines()[: len(found.verdict) + 1] == [*found.verdict, ""]
    assert len(found.verdict) <= 4
    assert printed.endswith(f" --method {name} --to model\n")


def test_a_name_cannot_steer_the_terminal(printed_for):
    printed = printed_for("k\x1b[2J\n", 1)
    assert printed.replace("\n", "").isprintable() and r"k\x1b[2J\n" in printed
