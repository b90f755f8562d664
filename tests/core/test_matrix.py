import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support.learners import MEAN, Picky
from support.logs import log_of, prompts
from support.losses import SQUARED
from support.problems import planted_predictions
from support.running import matrix_of, run_quietly

from sas_openml import InputError, Matrix


@pytest.fixture(scope="module")
def matrix(tmp_path_factory):
    """Names that are also the files' own columns, and a learner that fails on one of two folds."""
    folder = tmp_path_factory.mktemp("matrix") / "Jane Doe"
    folder.mkdir()
    x, y = np.random.default_rng(0).normal(size=(2, 18))
    y[0] = 7
    table = pd.DataFrame({"split": x, "é, 1": ["u", "v", None] * 6, "y": y})
    table.to_csv(folder / "houses.csv", index=False)
    return matrix_of(
        folder / "run",
        tables={"path": folder / "houses.csv", "target": "y", "credit": "The land registry"},
        portfolio=[MEAN, ("target", Picky(["/home/ann/w.bin", "a/b"]))],
        selectors="single_best_all_rows",
        protocol="crossfit",
    )


def assert_same(one, other):
    assert one.id == other.id
    for ours, theirs in zip(one.scenarios(), other.scenarios(), strict=True):
        np.testing.assert_equal(ours.arrays(), theirs.arrays())
        assert replace(ours, train=None, test=None) == replace(theirs, train=None, test=None)


def test_a_frozen_matrix_comes_back_whole_without_the_authors_folders(matrix, tmp_path):
    back = Matrix.load(matrix.save(tmp_path))
    assert_same(matrix, back)
    for ours, theirs in zip(matrix.folds, back.folds, strict=True):
        assert ours.learners["mean"] == theirs.learners["mean"]
        assert ours.refit.predictions.tolist() == theirs.refit.predictions.tolist()
    errors = {fold.learners["target"].error for fold in back.folds}
    assert errors == {None, "OSError: 'w.bin' is missing"}
    assert (back.origin.location, back.origin.credit) == ("houses.csv", "The land registry")
    assert back.provenance.learners["target"]["params"]["weights"] == ["w.bin", "a/b"]
    for path in tmp_path.iterdir():
        assert b"/home" not in path.read_bytes() and b"Jane Doe" not in path.read_bytes()


def test_any_parquet_reader_sees_a_plain_table(matrix, tmp_path):
    rows = pd.read_parquet(matrix.save(tmp_path) / "rows.parquet").query(
        "fold == 1 and split == 'test'"
    )
    test = matrix.folds[1].scenario.test
    assert (rows["prediction_mean"] - rows["target"]).abs().tolist() == test.costs[:, 0].tolist()
    assert rows["feature_split"].tolist() == test.X[:, 0].tolist()


def test_measured_costs_keep_their_ids_prices_and_direction(tmp_path):
    instances = prompts(30).drop(columns="text")
    log = log_of(instances.assign(instance=[f"p/{n} of many" for n in range(30)]))
    measured = matrix_of(tmp_path / "run", log=log)
    back = Matrix.load(measured.save(tmp_path / "frozen"))
    assert_same(measured, back)
    test = back.scenarios(SQUARED)[0].test
    assert ({*test.costs.flat}, {*test.prices.flat}) == ({-1, 0}, {1, 3, 10})
    assert {*test.row_ids} < {*log["instance"]}


def test_the_id_follows_the_content_alone(tmp_path):
    frame = planted_predictions(20)
    first = matrix_of(tmp_path / "a", predictions=frame)
    renamed = matrix_of(tmp_path / "b", predictions={"frame": frame, "name": "x"}, loss="squared")
    frame.loc[0, "prediction_left"] += 1e-12
    assert renamed.id == first.id != matrix_of(tmp_path / "c", predictions=frame).id


def test_a_learner_whose_cost_overflows_has_failed(tmp_path):
    frame = planted_predictions(20).assign(prediction_left=1e200)
    results = run_quietly(tmp_path, predictions=frame, selectors="single_best", loss="squared")
    assert results.failures["method"].tolist() == ["left"]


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
