import numpy as np
import pandas as pd
import pytest

from sas_openml import InputError

TABLE = pd.DataFrame(
    {
        "x": [1.5, 2, 3, 4, 5],
        "kind": ["b", "a", "a", "new", "b"],
        "target": [10, 20, np.nan, 40, 50],
        "split": ["train", " Train", "train", "TEST", "test"],
        "prediction_one": [11, 18, np.nan, 40, 55.5],
        "Prediction_Two": [10, 25, 0, 37, 50],
    }
)


@pytest.fixture
def read(judged):
    def read(source, **settings):
        results = judged(predictions=source, **settings)
        return results.matrix(results.table["dataset"].iloc[0]).scenarios()[0]

    return read


def assert_right(scenario):
    assert (scenario.algorithms, scenario.feature_names) == (("one", "Two"), ("x", "kind"))
    assert (scenario.train.row_ids.tolist(), scenario.test.row_ids.tolist()) == ([0, 1], [3, 4])
    assert scenario.train.costs.tolist() == [[1, 0], [2, 5]]
    assert scenario.test.costs.tolist() == [[0, 3], [5.5, 0]]
    np.testing.assert_array_equal(scenario.test.X, [[4, np.nan], [5, 1]])


def test_costs_are_absolute_errors_and_labels_come_from_training_rows(read):
    assert_right(read(TABLE))


def test_it_takes_the_options_of_any_table(tmp_path, read):
    path = tmp_path / "p.csv"
    table = TABLE.rename(columns={"target": "Größe"}).assign(id=range(5))
    table.to_csv(path, sep=";", decimal=",", encoding="cp1252", index=False)
    assert_right(read({"path": path, "target": "größe", "encoding": "cp1252", "drop": "id"}))


def test_groups_and_times_reach_the_training_rows(read):
    assert read({"frame": TABLE.assign(g=list("vuuww")), "group": "g"}).train.groups.tolist() == [
        1,
        0,
    ]
    assert read({"frame": TABLE, "time": "x"}).train.times.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (TABLE.drop(columns="split"), {}, "'split' is missing"),
        (TABLE.drop(columns="target"), {}, "'target' is missing"),
        (TABLE.iloc[:, :4], {}, "'prediction_<name>' column"),
        (TABLE.replace("TEST", "valid"), {}, "data row 4 has 'valid'"),
        (TABLE.assign(split="train"), {}, "has 'test' as its 'split'"),
        (TABLE.replace(37, np.inf), {}, "'Prediction_Two' is empty or infinite .* data row 4"),
        (TABLE.assign(Prediction_one=1), {}, "an algorithm's name of its own"),
        (TABLE.assign(c_prediction=1), {}, "Rename 'c_prediction'"),
        (TABLE.assign(target=[10, 20] * 2 + [10]).fillna(1), {}, "no probability.*--loss absolute"),
        (TABLE, {"group": "kind"}, "the same 'kind' on both sides"),
        (TABLE.assign(x=-TABLE["x"]), {"time": "x"}, "not all its test rows are later"),
    ],
)
def test_a_fault_is_named(read, frame, options, message):
    with pytest.raises(InputError, match=message):
        read({"frame": frame, **options})


def test_a_folder_goes_on_past_a_bad_table(tmp_path, judged):
    TABLE.drop(columns="split").to_csv(tmp_path / "a.csv", index=False)
    TABLE.to_parquet(tmp_path / "b.parquet")
    results = judged(predictions=tmp_path)
    assert set(results.failures["dataset"]) == {"a"}
    assert_right(results.matrix("b").scenarios()[0])


@pytest.mark.parametrize("column", ["Prediction Two", "prediction-Two", "prediction: Two"])
def test_a_loosely_named_prediction_is_no_feature(read, column):
    assert_right(read(TABLE.rename(columns={"Prediction_Two": column})))


@pytest.mark.parametrize(
    "labels", [["1.1", "1.10", "1.2"], ["01", "02", "10"], ["0", "1", "2"], ["AS", "EU", "us"]]
)
def test_classes_need_no_flag_and_keep_their_labels(read, tmp_path, labels):
    table = pd.DataFrame({"x": np.sin(range(12)), "split": ["train", "test"] * 6})
    chances = dict(zip((f"prediction_m_{label}" for label in labels), (0.5, 0.2, 0.3), strict=True))
    table.assign(target=labels * 4, **chances).to_csv(tmp_path / "p.csv", index=False)
    scenario = read(tmp_path / "p.csv")
    assert (scenario.classes, scenario.algorithms) == (tuple(labels), ("m",))
    assert scenario.test.costs[:, 0] == pytest.approx(-np.log([0.2, 0.5, 0.3] * 2))


def test_small_predictions_of_a_count_stay_numbers(read):
    table = TABLE.iloc[:, :4].assign(target=[0, 1, 0, 2, 0])
    scenario = read(table.assign(**{f"prediction_m_{n}": np.arange(5) / 9 for n in range(3)}))
    assert (scenario.classes, scenario.algorithms) == ((), ("m_0", "m_1", "m_2"))


def test_an_id_or_a_row_counter_is_no_feature(read):
    table = pd.concat([TABLE] * 10, ignore_index=True).reset_index()
    assert read(table.assign(customer_id=1000 + 7 * table.index)).feature_names == ("x", "kind")


def test_training_texts_are_no_more_spread_than_new_ones(read):
    """Else what a selector learns on the first, such as a price, would not hold on the second."""
    random = np.random.default_rng(0)
    words = ["".join(letters) for letters in random.choice(list("aeioubdgklmnrst"), (3000, 6))]
    shares = 1 / np.arange(10, 3010)
    texts = [" ".join(text) for text in random.choice(words, (400, 25), p=shares / shares.sum())]
    table = pd.DataFrame(random.normal(size=(400, 3))).set_axis(
        ["target", "prediction_one", "prediction_two"], axis="columns"
    )
    table = table.assign(review=texts, split=["train"] * 300 + ["test"] * 100)
    scenario = read(table, text="review")
    late = [at for at, name in enumerate(scenario.feature_names) if "topic" in name][24:]
    ratio = scenario.test.X[:, late].std() / scenario.train.X[:, late].std()
    assert ratio == pytest.approx(1, abs=0.2)
