import json
import pickle

import numpy as np
import pandas as pd
import pytest
from support.learners import FREQUENCIES, MEAN
from support.losses import ZERO_ONE
from support.problems import planted_predictions
from support.running import matrix_of, run_quietly

from sas_openml import Results


def tripled(n_rows=200):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(n_rows, 2)), columns=["x", "y"])
    return pd.concat([noise.assign(gap=np.nan, kind="a")] * 3, ignore_index=True)


def n_groups(fold):
    return len({*fold.train.groups, *fold.test.groups})


def test_identical_rows_stay_together_in_our_splits(tmp_path):
    matrix = matrix_of(tmp_path, tables={"frame": tripled(), "target": "y"}, portfolio=[MEAN])
    for fold in matrix.scenarios():
        assert n_groups(fold) == 200 and not np.isin(fold.test.target, fold.train.target).any()
    assert "repeat another (400)" in " ".join(matrix.origin.notes)


def test_a_users_groups_stand_and_what_they_share_is_counted(tmp_path):
    frame = tripled().assign(site=np.repeat([1, 2, 3], 200))
    tables = {"frame": frame, "target": "y", "group": "site"}
    matrix = matrix_of(tmp_path, tables=tables, portfolio=[MEAN], folds=3)
    assert [len(set(fold.test.row_ids // 200)) for fold in matrix.scenarios()] == [1, 1, 1]
    assert "600 of 600 test rows" in " ".join(matrix.origin.notes)


def test_given_splits_stand_and_what_they_share_is_counted(tmp_path):
    frame = planted_predictions(100)
    copies = frame.query("split == 'train'").head(7).assign(split="test")
    matrix = matrix_of(tmp_path, predictions=pd.concat([frame, copies, copies]))
    assert "14 of 39 test rows" in " ".join(matrix.origin.notes)
    assert len(set(matrix.scenarios()[0].test.groups)) == 32


def coarse(n_rows, n_columns):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(0, 3, (n_rows, n_columns))).add_prefix("x")
    return frame.assign(y=(random.random(n_rows) < 0.2 + 0.3 * frame["x0"]).astype(int))


def test_rows_that_repeat_by_nature_do_not_teach_the_wrong_class(tmp_path):
    tables, tree = {"frame": coarse(1500, 3), "target": "y"}, "sklearn.tree.DecisionTreeClassifier"
    matrix = matrix_of(tmp_path, tables=tables, portfolio=tree, loss="zero_one", folds=5)
    wrong = np.concatenate([fold.test.costs for fold in matrix.scenarios(ZERO_ONE)])
    assert wrong.mean() == pytest.approx((0.2 + 0.5 + 0.2) / 3, abs=0.03)


def test_copies_stay_with_the_rows_that_contradict_them(tmp_path):
    frame = pd.concat([coarse(300, 6)] * 3, ignore_index=True)
    matrix = matrix_of(tmp_path, tables={"frame": frame, "target": "y"}, portfolio=[FREQUENCIES])
    found = n_groups(matrix.scenarios()[0])
    assert found == len(frame.drop(columns="y").drop_duplicates()) < len(frame.drop_duplicates())


def test_only_the_note_on_copies_qualifies_the_verdict_wherever_it_was_stored(tmp_path):
    def notes(results):
        return [note for note in results.findings().notes if note in (on_column, on_copies)]

    frame = planted_predictions(100).assign(id=range(100))
    copies = frame.query("split == 'train'").head(7).assign(split="test")
    results = run_quietly(tmp_path / "run", predictions=pd.concat([frame, copies]), selectors="knn")
    matrix = results.matrix("table")
    (on_column,) = [note for note in matrix.origin.notes if "'id'" in note]
    on_copies = (
        "7 of 32 test rows are identical to a training row of their fold. "
        "If they are copies, methods that memorise rows look better than they are."
    )
    assert notes(results) == [on_copies]

    frozen = pickle.loads(pickle.dumps(matrix)).save(tmp_path / "frozen")
    assert notes(run_quietly(tmp_path / "again", matrix=frozen, selectors="knn")) == [on_copies]

    path = tmp_path / "run/run.json"
    record = json.loads(path.read_text())
    origin = record["datasets"]["table"]["origin"]
    assert {on_column, on_copies} <= set(origin["notes"])
    del origin["note_kinds"]  # which format 3 did not have
    path.write_text(json.dumps(record | {"format": 3}))
    assert notes(Results.load(tmp_path / "run")) == [on_copies]
