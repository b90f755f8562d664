import numpy as np
import pandas as pd
import pytest
from support.problems import planted_predictions

from sas_openml import Experiment
from sas_openml._sources import load


def tripled(n_rows=200):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(n_rows, 2)), columns=["x", "y"])
    return pd.concat([noise.assign(gap=np.nan, kind="a")] * 3, ignore_index=True)


def test_identical_rows_stay_together_in_our_splits():
    (data,) = load(Experiment(tables={"frame": tripled(), "target": "y"}))
    assert len(set(data.groups)) == 200
    for split in data.splits:
        assert not np.isin(data.target[split.test], data.target[split.train]).any()
    assert "repeat another (400)" in " ".join(data.origin.notes)


def test_a_users_groups_stand_and_what_they_share_is_counted():
    frame = tripled().assign(site=np.repeat([1, 2, 3], 200))
    (data,) = load(Experiment(tables={"frame": frame, "target": "y", "group": "site"}, folds=3))
    assert "600 of 600 test rows are identical to a training row" in " ".join(data.origin.notes)


def test_given_splits_stand_and_what_they_share_is_counted():
    frame = planted_predictions(100)
    copies = frame.query("split == 'train'").head(7).assign(split="test")
    (matrix,) = load(Experiment(predictions={"frame": pd.concat([frame, copies, copies])}))
    assert "14 of 39 test rows are identical" in " ".join(matrix.origin.notes)
    assert len(set(matrix.scenarios()[0].test.groups)) == 32


def coarse(n_rows, n_columns):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(0, 3, (n_rows, n_columns))).add_prefix("x")
    return frame.assign(y=(random.random(n_rows) < 0.2 + 0.3 * frame["x0"]).astype(int))


def test_rows_that_repeat_by_nature_do_not_teach_the_wrong_class():
    frame = coarse(1500, 3)
    (data,) = load(Experiment(tables={"frame": frame, "target": "y"}, loss="zero_one"))
    cells, wrong = frame.drop(columns="y").astype(str).sum(axis=1), 0
    for split in data.splits:
        majority = frame["y"][split.train].groupby(cells).mean().round()
        wrong += (cells[split.test].map(majority) != frame["y"][split.test]).sum()
    assert wrong / len(frame) == pytest.approx((0.2 + 0.5 + 0.2) / 3, abs=0.03)


def test_copies_stay_with_the_rows_that_contradict_them():
    frame = pd.concat([coarse(300, 6)] * 3, ignore_index=True)
    (data,) = load(Experiment(tables={"frame": frame, "target": "y"}, loss="zero_one"))
    assert len(set(data.groups)) == len(frame.drop(columns="y").drop_duplicates())
    assert len(set(data.groups)) < len(frame.drop_duplicates())
