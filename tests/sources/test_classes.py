import numpy as np
import pandas as pd
import pytest
from support.reading import read_all, read_one

from sas_openml import InputError


@pytest.fixture
def read(tmp_path):
    def read(labels, suffix="csv", table=(), **settings):
        frame = pd.DataFrame({"x": np.arange(len(labels)) ** 2, "y": labels})
        path = tmp_path / f"t.{suffix}"
        writers = {"csv": frame.to_csv, "parquet": frame.to_parquet, "xlsx": frame.to_excel}
        writers[suffix](path, index=False)
        tables = {"path": path, "target": "y", **dict(table)}
        return read_one(tables=tables, **settings)

    return read


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
@pytest.mark.parametrize(
    ("labels", "classes", "codes"),
    [
        (["Yes", "no", "yes ", "Yes"], ("Yes", "no"), [0, 1, 0, 0]),
        (["true", "FALSE", "True", "?"], ("FALSE", "True"), [1, 0, 1]),
        ([True, False], ("False", "True"), [1, 0]),
        ([1, -1], ("-1", "1"), [1, 0]),
        (["1", "0", "NA", None, "1.0"], ("0", "1"), [1, 0, 1]),
        (["none", "soft", None, "hard"], ("hard", "none", "soft"), [1, 2, 0]),
        (["EU", "NA", None], ("EU", "NA"), [0, 1]),
        (["10", "01", "02"], ("01", "02", "10"), [2, 0, 1]),
        (["1.2", "1.10", "1.1"], ("1.1", "1.10", "1.2"), [2, 1, 0]),
        (["m²", "'{a}'"], ("'{a}'", "m²"), [1, 0]),
    ],
)
@pytest.mark.parametrize("settings", [{}, {"loss": "brier"}])
def test_classes_need_no_flag_and_keep_their_labels(read, labels, classes, codes, suffix, settings):
    data = read(labels * 5, suffix, **settings)
    assert (data.classes, data.target.tolist()) == (classes, codes * 5)


def test_a_loss_decides_where_the_values_allow_both(read):
    assert read([10, 1, 2] * 5).classes == read([0, 1] * 9, loss="absolute").classes == ()
    assert read(["10", "1.0", "1", " 2"] * 5, loss="log_loss").classes == ("1", "2", "10")
    assert read([10, 1, 2] * 5, table={"categorical": "y"}).classes == ("1", "2", "10")
    with pytest.raises(InputError, match="--loss log_loss"):
        read(["cat", "dog"] * 9, loss="absolute")


def test_a_slip_among_numbers_does_not_make_them_classes(read):
    with pytest.raises(InputError, match="mixes numbers and text"):
        read([*"12345" * 9, "4o"])
    assert read(["1", "2", "3+"] * 9).classes == ("1", "2", "3+")


def test_na_is_a_gap_only_where_a_file_has_no_other(read):
    assert read(["EU", "NA", "AS"] * 5).classes == ("AS", "EU", "NA")
    labels = ["YES", "NA", "NO"] * 5
    assert read(labels, "parquet").classes == ("NA", "NO", "YES")
    assert read(labels, table={"categorical": "y"}).classes == ("NA", "NO", "YES")
    assert read(labels, table={"missing": "y=NA"}).classes == ("NO", "YES")


@pytest.mark.parametrize(
    ("labels", "x", "is_class"),
    [
        (["Europe", "NA", "Asia"], ["1", "2"], None),
        (["POS", "NA", "NEG"], ["1", "2"], None),
        (["yes", "N/A", "no"], ["1", "2"], None),
        (["EU", "NA", "AS"], ["1", "NA"], None),
        (["EU", "NA", "AS"], ["1", ""], True),
        (["yes", "NA", "no"], ["1", "NA"], False),
    ],
)
def test_na_as_a_class_is_shown_by_the_file_or_asked_about(tmp_path, labels, x, is_class):
    pd.DataFrame({"x": x * 9, "y": labels * 6}).to_csv(tmp_path / "t.csv", index=False)
    table = {"path": tmp_path / "t.csv", "target": "y"}
    if is_class is None:
        with pytest.raises(InputError, match=f"--missing y={labels[1]}.*--categorical y"):
            read_one(tables=table)
    else:
        assert len(read_one(tables=table).classes) == 2 + is_class
    assert len(read_one(tables=table | {"categorical": "y"}).classes) == 3
    assert len(read_one(tables=table | {"missing": f"y={labels[1]}"}).target) == 12


def test_a_few_whole_numbers_are_a_quantity_unless_the_features_contradict_their_order():
    random = np.random.default_rng(0)
    X = random.normal(size=(600, 3))
    frame = pd.DataFrame(X).add_prefix("x")
    stars = (3 + X[:, 0] + random.normal(size=600)).round().clip(1, 5)
    assert read_one(tables={"frame": frame.assign(y=stars), "target": "y"}).classes == ()
    kinds = {"frame": frame.assign(y=X.argmax(axis=1)), "target": "y"}
    with pytest.raises(InputError, match=r"--loss log_loss.*--loss absolute"):
        read_one(tables=kinds)
    assert read_one(tables=kinds, loss="log_loss").classes == ("0", "1", "2")
    assert read_one(tables=kinds, loss="absolute").classes == ()


def test_a_folder_holds_both_kinds(tmp_path):
    for name, target in {"a": ["u", "v"] * 6, "b": np.arange(12) / 2}.items():
        pd.DataFrame({"x": range(12), "y": target}).to_csv(tmp_path / f"{name}.csv", index=False)
    found = read_all(tables={"path": tmp_path, "target": "y"})
    assert [data.task.name for data in found] == ["classification", "regression"]


@pytest.mark.parametrize(
    ("labels", "said"),
    [
        (["a"] * 9, "is constant"),
        (["true", "1", "false"] * 4, "mixes true or false with 0 or 1"),
        (list("abcdefABCDEF") * 3, "has the labels 'a' and 'A'"),
        (np.arange(40) / 7, "holds no classes"),
        ([f"c{number}" for number in range(101)] * 3, "101 classes, and the limit is 100"),
    ],
)
def test_a_target_that_holds_no_classes_is_refused(read, labels, said):
    with pytest.raises(InputError, match=said):
        read(labels, loss="log_loss")


def test_our_splits_are_stratified(read):
    data = read(["a"] * 40 + ["b"] * 10 + ["c"])
    for split in data.splits:
        assert np.bincount(data.target[split.test].astype(int))[:2].tolist() == [8, 2]


def probabilities(**columns):
    frame = pd.DataFrame({"x": [1, 5, 2], "split": ["train", "train", "test"], **columns})
    return read_one(predictions=frame, loss="brier").folds[0].scenario


def test_probabilities_have_a_column_for_each_class_or_one_for_two():
    two = probabilities(target=["no", "yes", "no"], prediction_a_1=0.25, prediction_b_No=0.1)
    assert two.algorithms == ("a_1", "b")
    assert two.test.predictions.tolist() == [[[0.75, 0.25], [0.1, 0.9]]]
    columns = {"prediction_m_2": 0.5, "prediction_m_0": 0.2, "prediction_m_1.0": 0.3}
    assert probabilities(target=[0, 1, 2], **columns).test.predictions.tolist() == [
        [[0.2, 0.3, 0.5]]
    ]


@pytest.mark.parametrize(
    ("columns", "said"),
    [
        ({"prediction_m": 0.5}, "ends in none of the target's classes"),
        ({"prediction_m_a": 0.5, "prediction_m_b": 0.5}, "no column 'prediction_m_c'"),
        ({"prediction_m_a": 2}, "is no probability in data row 1"),
        (dict.fromkeys(["prediction_m_a", "prediction_m_b", "prediction_m_c"], 0.5), "up to 1.5"),
    ],
)
def test_bad_probabilities_are_named(columns, said):
    with pytest.raises(InputError, match=said):
        probabilities(target=list("abc"), **columns)


def test_a_learner_whose_name_ends_like_a_class_is_not_turned_over_in_silence():
    columns = {"x": [1, 5, 2], "split": ["train", "train", "test"], "target": [0, 1, 0]}
    frame = pd.DataFrame(columns | {"prediction_model_0": 0.1})
    matrix = read_one(predictions=frame, loss="brier")
    assert "'prediction_model_0' is read as the probability of '0'." in matrix.origin.notes


def test_a_probability_of_the_other_class_than_its_name_says_is_refused():
    rows = np.arange(40)
    frame = pd.DataFrame(
        {"x": rows % 7, "split": ["train"] * 30 + ["test"] * 10, "target": rows % 2}
    )
    chances = 0.2 + 0.5 * (rows % 2) + rows / 400
    with pytest.raises(InputError, match="call it 'prediction_model_0_1'"):
        read_one(predictions=frame.assign(prediction_model_0=chances))
    scenario = read_one(predictions=frame.assign(prediction_model_0_1=chances)).folds[0].scenario
    np.testing.assert_allclose(scenario.test.predictions[:, 0, 1], chances[30:])
