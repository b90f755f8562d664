import numpy as np
import pandas as pd
import pytest
from support.running import run_quietly

from sas_openml import InputError

TEXT = """\
length,topic,fold,cost_strong,cost_weak,price_strong,price_weak
10,maths,2,0,1,0.5,0.1
20,prose,10,0.5,0,0.7,0.1
30,maths,2,0,1,0.9,0.2
40,prose,10,0,0,1.1,0.2
"""


@pytest.fixture
def read(tmp_path, judged):
    def read(text):
        (tmp_path / "models.csv").write_text(text)
        return judged(costs=tmp_path / "models.csv").matrix("models")

    return read


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        TEXT.replace(",", ";").replace(".", ","),
        "Model costs, May\n\n" + TEXT.replace("fold", "Fold").replace("price_weak", "Price Weak"),
    ],
)
def test_each_fold_is_tested_in_turn(read, text):
    first, second = read(text).scenarios()
    assert (first.algorithms, first.feature_names) == (("weak", "strong"), ("length", "topic"))
    assert (first.test.row_ids.tolist(), second.test.row_ids.tolist()) == ([0, 2], [1, 3])
    assert first.train.costs.tolist() == [[0, 0.5], [0, 0]]
    assert first.test.prices.tolist() == [[0.1, 0.5], [0.2, 0.9]]


@pytest.mark.parametrize("start", ["size_", "latency_", "time_"])
def test_a_column_that_each_algorithm_has_is_no_feature(read, start):
    assert not read(TEXT.replace("length", "credit_score").replace("topic", "costume")).origin.notes
    text = TEXT.replace("price_", start).replace("cost_", "score_")
    assert read(text).scenarios()[0].feature_names == ("length", "topic")


@pytest.mark.parametrize(
    ("price", "columns"), [("cost_usd_", ""), ("price_", ""), ("cost_", "score=score,price=cost")]
)
def test_scores_are_maximised_and_money_is_the_price(tmp_path, judged, price, columns):
    (tmp_path / "models.csv").write_text(TEXT.replace("cost_", "score_").replace("price_", price))
    first, _ = judged(costs=tmp_path / "models.csv", columns=columns).matrix("models").scenarios()
    assert (first.algorithms, first.feature_names) == (("strong", "weak"), ("length", "topic"))
    assert first.train.costs.tolist() == [[-0.5, 0], [0, 0]]
    assert first.test.prices.tolist() == [[0.5, 0.1], [0.9, 0.2]]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("topic", "split", "has both"),
        ("cost_", "c", "one 'cost_<name>' column"),
        ("length", "c_cost", "Rename 'c_cost'"),
        ("length", "CostC", "Rename 'CostC'"),
        ("length", "weak score", "'cost_weak' and 'weak score'"),
        (
            "cost_strong,cost_weak,price_strong,price_weak",
            "score_strong,score_weak,cost_strong,cost_weak",
            "'cost_strong' and 'score_strong'.*--columns",
        ),
        ("price_weak", "rent", "no column 'price_weak'"),
        ("length", "price_usd", "'price_usd' is the price of no algorithm"),
        (",0.7", ",-0.7", "'price_strong' has a negative price"),
        ("10,0.5", "10,", "only 3 of 4 instances.*'strong' lacks most"),
        ("10,0.5", "10,inf", "'cost_strong' is infinite in data row 2"),
        (",10,", ",2,", "2 to 1,000 folds, but names 1"),
        ("prose,10,0,", "prose,,0,", "'fold' column is empty in data row 4"),
    ],
)
def test_a_fault_is_named(read, old, new, said):
    with pytest.raises(InputError, match=rf"models\.csv.*{said}"):
        read(TEXT.replace(old, new))


def test_the_name_of_the_winner_is_no_feature(read):
    text = TEXT.replace("maths", "strong").replace("prose", "weak").replace("length", "task")
    assert read(text).scenarios()[0].feature_names == ("task",)


def test_no_tie_depends_on_the_order_of_the_columns(judged):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.normal(size=60), "split": ["train", "test"] * 30})
    costs = {f"cost_{name}": random.integers(2, size=60) for name in "abc"}
    frames = [frame.assign(**costs), frame.assign(**dict(reversed(costs.items())))]
    one, other = (judged(costs=table, selectors="knn,random").choices("table") for table in frames)
    pd.testing.assert_frame_equal(one, other, check_categorical=False)


def test_a_method_pays_the_price_of_what_it_chose(tmp_path):
    x = np.linspace(-1, 1, 400)
    frame = pd.DataFrame({"x": x, "split": ["train", "test"] * 200, "cost_strong": 0.1})
    frame = frame.assign(
        cost_weak=1.0 * (x > 0), cost_other=0, price_strong=9, price_weak=1, price_other=0
    )
    thrifty = {"name": "rf_regression", "label": "thrifty", "params": {"price_weight": 1}}
    results = run_quietly(
        tmp_path,
        costs={"frame": frame, "name": "models"},
        portfolio=["strong", "weak"],
        selectors=["rf_regression", thrifty, "stacking"],
    )
    table = results.table.set_index("method")
    assert {*table.index} == {"strong", "weak", "rf_regression", "thrifty", "single_best", "oracle"}
    assert table.loc["oracle", ["cost", "price"]].tolist() == pytest.approx([0.05, 5])
    assert table.loc[["single_best", "thrifty"], "price"].tolist() == [9, 1]
    assert table["serve_seconds"].isna().all()
    curve = pd.read_parquet(tmp_path / "price_curves.parquet").query("method == 'rf_regression'")
    assert curve["price"].is_monotonic_decreasing
    assert curve["price"].iloc[[0, -1]].tolist() == [table.loc["rf_regression", "price"], 1]
