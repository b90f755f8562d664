import numpy as np
import pandas as pd
import pytest

from sas_openml import Experiment, InputError
from sas_openml._core.splits import Splitter
from sas_openml._sources import load


@pytest.fixture
def read(tmp_path):
    def read(labels, loss="log_loss"):
        lines = (f"{number**2},{label}\n" for number, label in enumerate(labels))
        (tmp_path / "t.csv").write_text("x,y\n" + "".join(lines))
        return next(load(Experiment(tables={"path": tmp_path / "t.csv", "target": "y"}, loss=loss)))

    return read


@pytest.mark.parametrize(
    ("labels", "classes", "codes"),
    [
        (["10", "1.0", "1", " 2"], ("1", "2", "10"), [2, 0, 0, 1]),
        (["true", "FALSE", "True", "?"], ("FALSE", "True"), [1, 0, 1]),
        (["none", "soft", "", "hard"], ("hard", "none", "soft"), [1, 2, 0]),
    ],
)
def test_labels_as_people_spell_them(read, labels, classes, codes):
    data = read(labels * 5)
    assert (data.classes, data.target.tolist()) == (classes, codes * 5)


@pytest.mark.parametrize(
    ("labels", "said"),
    [
        (["a"] * 9, "one class only"),
        (["true", "1", "false"] * 4, "mixes true or false with 0 or 1"),
        (np.arange(40) / 7, "holds no classes"),
        ([f"c{number}" for number in range(101)] * 3, "101 classes, and the limit is 100"),
    ],
)
def test_a_target_that_holds_no_classes_is_refused(read, labels, said):
    with pytest.raises(InputError, match=said):
        read(labels)


def test_regression_names_the_flag_for_classes(read):
    assert read([0, 1] * 9, "absolute").classes == ()
    with pytest.raises(InputError, match="--loss log_loss"):
        read(["cat", "dog"] * 9, "absolute")


def test_our_splits_are_stratified(read):
    data = read(["a"] * 40 + ["b"] * 10 + ["c"])
    for split in data.splits:
        assert np.bincount(data.target[split.test].astype(int))[:2].tolist() == [8, 2]
    strata = data.target.astype(int)
    first, _ = Splitter(51, strata=strata).cut(41, seed=0)
    assert np.bincount(strata[first]).tolist() == [32, 8, 1]


def probabilities(**columns):
    frame = pd.DataFrame({"x": [1, 5, 2], "split": ["train", "train", "test"], **columns})
    return next(load(Experiment(predictions=frame, loss="brier"))).folds[0].scenario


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
    (matrix,) = load(Experiment(predictions=frame, loss="brier"))
    assert "'prediction_model_0' is read as the probability of '0'." in matrix.origin.notes
