"""Savings, APGR and CPT on logs whose best router is known, and on logs without any signal."""

import html
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support.logs import coin_flips
from support.running import command, run_quietly

from sas_openml import Router

NEAREST = {"name": "knn", "label": "-it's $near", "params": {"k": 1}}


def write_log(path, prices=True, blur=1):
    """In tenths of the rows: only strong is right on three, both on six, and only weak on one."""
    tenth = np.tile(np.arange(10), 16)
    rows = pd.DataFrame({"instance": range(160), "x": tenth // blur})
    rows["split"] = np.repeat(["train", "test"], 80)
    strong = rows.assign(algorithm="strong", score=1.0 * (tenth < 9), price=10)
    log = pd.concat([strong, rows.assign(algorithm="weak", score=1.0 * (tenth > 2), price=1)])
    (log if prices else log.drop(columns="price")).to_csv(path, index=False)
    return path


def findings(folder, **shape):
    near = NEAREST | {"label": "near", "params": {"k": 8 * shape.get("blur", 1)}}
    log = write_log(folder / "log.csv", **shape)
    return run_quietly(folder / "run", log=log, selectors=[near]).findings()


def test_score_against_price_has_its_known_values(tmp_path):
    found = findings(tmp_path)
    near, mix = found.routing.loc["near"], found.routing.loc["random mix"]
    # Its hull rises from (1, 0.7) to (3.7, 1), and is at the strong one's 0.9 for a price of 2.8.
    assert near["aiq"] == pytest.approx((2.7 * 0.85 + 6.3) / 10)
    assert (near["price_at_best"], near["saving"]) == pytest.approx((2.8, 0.72))
    assert (mix["aiq"], mix["saving"]) == pytest.approx((9 * 0.8 / 10, 0))
    assert "1.000, 0.100 points better" in found.headline and len(found.verdict) <= 4
    assert "72% less money: 2.80 a row in place of 10.0" in found.verdict[-1]


@pytest.mark.parametrize(
    ("blur", "recovered", "cpt"),
    [
        (1, [0, 0.5, 1, *[1.5] * 7, 1], (0.1, 0.16)),
        # Rows that look alike are sent at random, so each half of them is a straight line.
        (5, [0, 0.3, 0.6, 0.9, 1.2, 1.5, 1.4, 1.3, 1.2, 1.1, 1], (0.5 / 3, 0.8 / 3)),
    ],
)
def test_two_algorithms_need_no_price_for_apgr_and_cpt(tmp_path, blur, recovered, cpt):
    found = findings(tmp_path, prices=False, blur=blur)
    measures = found.routing[["apgr", "cpt_50", "cpt_80"]]
    assert tuple(measures.loc["near"]) == pytest.approx((np.trapezoid(recovered, dx=0.1), *cpt))
    assert tuple(measures.loc["random mix"]) == pytest.approx((0.5, 0.5, 0.8))
    assert found.routing["aiq"].isna().all() and "APGR" in found.verdict[-1]


def test_the_terminal_and_the_report_end_with_a_command_that_works(
    tmp_path, monkeypatch, capsys, no_figures
):
    monkeypatch.chdir(tmp_path)
    settings = {"log": str(write_log("log.csv")), "selectors": [NEAREST], "control": None}
    Path("it.yaml").write_text(pd.Series(settings).to_json())
    assert command("run", "it.yaml", "--out", "runs/my <run>; ls", "--jobs", 1) == 0
    printed = capsys.readouterr().out.splitlines()[-1]
    report = tmp_path / "runs/my <run>; ls/report"
    shown = html.unescape(re.findall("<pre>([^<]*)</pre>", (report / "index.html").read_text())[-1])
    for line, folder in (printed, tmp_path), (shown, tmp_path / "runs"):
        monkeypatch.chdir(folder)
        program, *arguments = shlex.split(line)
        assert program == "sas-openml" and command(*arguments) == 0
        assert list(Router.load("model").choose(pd.DataFrame({"x": [0, 9]}))) == ["strong", "weak"]
    table = pd.read_csv(report / "tables/routing.csv", index_col="method")
    assert table["saving"].tolist() == pytest.approx([0, 0.72])


def test_no_apgr_is_claimed_that_shuffled_prompts_would_give_too(tmp_path, no_figures):
    results = run_quietly(tmp_path, log=coin_flips(prices=False), selectors="knn,ridge")
    found = results.findings()
    assert found.routing["apgr"].max() > 0.6 and "APGR" not in " ".join(found.verdict)
    assert command("report", tmp_path, "--jobs", 1) == 0
    table = pd.read_csv(tmp_path / "report/tables/routing.csv", index_col="method")
    assert table["apgr"].dropna().to_dict() == {"random mix": pytest.approx(0.5)}


def test_no_saving_is_claimed_that_shuffled_prompts_would_give_too(tmp_path):
    results = run_quietly(tmp_path, log=coin_flips(prices=True), selectors="knn,ridge")
    found = results.findings()
    assert not (found.routing["saving"] > 0).any() and "no sure saving" in found.verdict[-1]

    # In hindsight, a point of a curve is as good as the dear algorithm for 30% less.
    curves = pd.read_parquet(tmp_path / "price_curves.parquet")
    points = curves.groupby(["method", "weight"])[["cost", "price"]].mean()
    dear_cost = results.table.query("method == 'dear'")["cost"].mean()
    assert points.loc[points["cost"] <= dear_cost + 1e-9, "price"].min() < 7


def test_a_saving_is_claimed_where_the_score_cannot_rise(tmp_path):
    """The dear algorithm is always right, and the cheap one on the half where x is small."""
    rows = pd.DataFrame({"instance": range(200), "x": np.arange(200) % 10})
    cheap = rows.assign(algorithm="cheap", score=1.0 * (rows["x"] < 5), price=1)
    log = pd.concat([cheap, rows.assign(algorithm="dear", score=1.0, price=10)])
    found = run_quietly(tmp_path, log={"frame": log}, selectors=[NEAREST]).findings()
    assert "45% less money" in found.verdict[-1]


def two_algorithms(cheap_scores, x):
    """The first half is for training. The dear algorithm is right wherever x is 0."""
    rows = pd.DataFrame({"instance": range(len(x)), "x": x})
    rows["split"] = np.repeat(["train", "test"], len(x) // 2)
    is_trained_to_fail = (rows["x"] == 1) & (rows["split"] == "train")
    dear = rows.assign(algorithm="dear", score=1.0 * ~is_trained_to_fail, price=10)
    return {"frame": pd.concat([rows.assign(algorithm="cheap", score=cheap_scores, price=1), dear])}


@pytest.mark.parametrize("n_moved", [1, 3])
def test_a_few_rows_that_lose_nothing_are_no_saving_and_no_margin(tmp_path, n_moved):
    """The cheap algorithm is right on 70% of the test rows, and so on any three with chance 1/3."""
    x = np.concatenate([np.arange(200) < 20, np.arange(200) < n_moved]).astype(int)
    cheap_scores = 1.0 * np.concatenate([np.arange(200) < 20, np.arange(200) < 140])
    found = run_quietly(tmp_path, log=two_algorithms(cheap_scores, x), selectors="knn").findings()
    assert found.leaderboard.loc["knn", "price"] == pytest.approx(10 - 9 * n_moved / 200)

    # A random mix loses 1 on each of the 60 other rows with this chance.
    chance = n_moved / 200
    z = 60 * chance / np.sqrt(60 * chance * (1 - chance))
    knn = found.routing.loc["knn"]
    assert knn["saving_p"] == pytest.approx(2 * stats.norm.sf(z)) and np.isnan(knn["saving"])
    assert found.verdict[-2].endswith("at that price, which could be chance.")
    assert "no sure saving" in found.verdict[-1]


def test_the_verdict_states_even_a_small_saving_that_the_table_shows(tmp_path):
    log = pd.read_csv(write_log(tmp_path / "log.csv"))
    log["price"] += 2000
    found = run_quietly(tmp_path / "run", log={"frame": log}, selectors=[NEAREST]).findings()
    assert 0 < found.routing.loc[NEAREST["label"], "saving"] < 0.005
    assert "for under 1% less money" in found.verdict[-1]


@pytest.mark.parametrize("presolve", [True, False])
def test_a_gain_from_the_schedule_is_told_apart_from_the_choices(tmp_path, presolve):
    """No feature tells the rows on which only the quick solver ends, but a short try finds them."""
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"instance": range(200), "x": random.random(200)})
    is_easy = random.random(200) < 0.3
    quick = rows.assign(algorithm="quick", runtime=np.where(is_easy, 0.5, 100))
    steady = rows.assign(algorithm="steady", runtime=np.where(is_easy, 100, 20))
    log = {"frame": pd.concat([quick, steady])}
    settings = {"cutoff": 100, "presolve": presolve, "selectors": "knn", "n_seeds": 2}
    found = run_quietly(tmp_path, log=log, **settings).findings()
    assert found.verdict[0].startswith("Use knn") == presolve
    assert "not surely better than chance" in found.verdict[-1]
    assert ("knn gains by presolving, while its choices alone" in found.verdict[-1]) == presolve
