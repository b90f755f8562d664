import numpy as np
import pandas as pd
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
    assert "400 rows repeat another" in " ".join(data.origin.notes)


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
