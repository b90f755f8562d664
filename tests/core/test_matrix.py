import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from sas_openml import InputError, Matrix
from sas_openml._core.dataset import Origin
from sas_openml._core.loss import SQUARED, Measure
from sas_openml._core.matrix import FitRecord, Fold, Provenance, Refit
from sas_openml._core.scenario import Rows, Scenario


def predicted(number, algorithms=("a", "target"), huge=1.0):
    rng = np.random.default_rng(number)
    X = np.column_stack([rng.normal(size=9), [0, 1, np.nan] * 3])
    predictions = rng.normal(size=(9, len(algorithms))) * [1, huge][: len(algorithms)]
    rows = Rows.from_predictions(
        X, rng.normal(size=9), predictions, np.arange(9), np.arange(9) // 3
    )
    sides = rows.take(np.arange(6)), rows.take(np.arange(6, 9))
    return Scenario(0, number, algorithms, ("split", "é, 1"), *sides, {"é, 1": ["", f"x{number}"]})


@pytest.fixture
def matrix():
    timed = FitRecord(fit_seconds=2, serve_seconds=0.5)
    failed = FitRecord(status="failed", error="OSError: '/home/ann/my data/w.bin' is missing")
    folds = (
        Fold(predicted(0, ("a",)), {"a": timed, "target": failed}),
        Fold(predicted(1), refit=Refit("a", timed, np.array([1.0, 2, 3]))),
    )
    origin = Origin(kind="table", location="/home/ann/houses.csv", credit="The land registry")
    learners = {"a": {"name": "mine.Model", "params": {"weights": ["/home/ann/w.bin", "a/b"]}}}
    return Matrix("houses", origin, folds, Provenance(learners=learners))


def assert_same(one, other):
    assert one.id == other.id
    for ours, theirs in zip(one.scenarios(), other.scenarios(), strict=True):
        np.testing.assert_equal(ours.arrays(), theirs.arrays())
        assert replace(ours, train=None, test=None) == replace(theirs, train=None, test=None)


def test_a_frozen_matrix_comes_back_whole_without_the_authors_folders(matrix, tmp_path):
    back = Matrix.load(matrix.save(tmp_path))
    assert_same(matrix, back)
    assert back.folds[0].learners["a"].serve_seconds == 0.5
    assert back.folds[0].learners["target"].error == "OSError: 'w.bin' is missing"
    assert back.folds[1].refit.predictions.tolist() == [1, 2, 3]
    assert (back.origin.location, back.origin.credit) == ("houses.csv", "The land registry")
    assert back.provenance.learners["a"]["params"] == {"weights": ["w.bin", "a/b"]}
    assert not any(b"/home" in path.read_bytes() for path in tmp_path.iterdir())


def test_any_parquet_reader_sees_a_plain_table(matrix, tmp_path):
    rows = pd.read_parquet(matrix.save(tmp_path) / "rows.parquet").query(
        "fold == 1 and split == 'test'"
    )
    test = matrix.folds[1].scenario.test
    assert (rows["prediction_a"] - rows["target"]).abs().tolist() == test.costs[:, 0].tolist()
    assert rows["feature_split"].tolist() == test.X[:, 0].tolist()


def test_measured_costs_keep_their_ids_prices_and_direction(matrix, tmp_path):
    rows = Rows(np.ones((2, 1)), -np.eye(2), np.array(["p/1", "long name"]), prices=np.eye(2))
    sides = rows.take(np.array([0])), rows.take(np.array([1]))
    scenario = Scenario(0, 0, ("a", "b"), ("x",), *sides, measure=Measure("acc", True, "acc"))
    measured = replace(matrix, folds=(Fold(scenario),))
    assert_same(measured, Matrix.load(measured.save(tmp_path)))
    assert measured.scenarios(SQUARED)[0].train.costs.tolist() == [[-1, 0]]


def test_the_id_follows_the_content_alone(matrix):
    last = matrix.folds[1]
    relabelled = replace(
        matrix, name="x", folds=(matrix.folds[0], Fold(last.under(SQUARED).scenario))
    )
    assert relabelled.id == matrix.id
    before = last.id
    last.scenario.test.predictions[0, 0] += 1e-12
    assert last.id != before


def test_a_learner_whose_cost_overflows_has_failed():
    fold = Fold(predicted(0, huge=1e200)).under(SQUARED)
    assert fold.scenario.algorithms == ("a",)
    assert fold.learners["target"].status == "failed"


def edit_description(change):
    def edit(folder):
        content = json.loads((folder / "matrix.json").read_text())
        (folder / "matrix.json").write_text(json.dumps(content | change))

    return edit


def edit_rows(folder):
    rows = pd.read_parquet(folder / "rows.parquet")
    rows.assign(target=rows["target"] + 1).to_parquet(folder / "rows.parquet")


@pytest.mark.parametrize(
    ("harm", "said"),
    [
        (edit_rows, "rows.parquet is missing, damaged or edited"),
        (lambda folder: (folder / "labels.parquet").unlink(), "labels.parquet is missing"),
        (lambda folder: (folder / "matrix.json").write_text("[1"), "matrix.json is missing, dam"),
        (lambda folder: (folder / "matrix.json").write_text("[]"), "matrix.json is missing, dam"),
        (lambda folder: (folder / "matrix.json").unlink(), "not a frozen matrix"),
        (edit_description({"name": "other"}), "matrix.json is missing, damaged or edited"),
        (edit_description({"format": 99}), "format 99.*Upgrade"),
    ],
)
def test_a_matrix_that_is_not_as_frozen_is_refused(matrix, tmp_path, harm, said):
    harm(matrix.save(tmp_path))
    with pytest.raises(InputError, match=said):
        Matrix.load(tmp_path)


def test_saving_replaces_no_file_of_the_users(matrix, tmp_path):
    (tmp_path / "rows.parquet").write_text("mine")
    with pytest.raises(InputError, match=r"another rows\.parquet"):
        matrix.save(tmp_path)
