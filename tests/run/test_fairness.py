import numpy as np
import pandas as pd
import pytest
from support.problems import QUICK_TREE, curved_table, planted_predictions
from support.running import numbers, run_quietly

RIVALS = ["rf_regression", "knn", "multiclass", "random", "average", "greedy_ensemble"]


def test_selectors_find_a_planted_winner_and_none_beats_the_oracle(tmp_path):
    planted_predictions().to_csv(tmp_path / "planted.csv", index=False)
    finders = ["sas", "sas_plus", "rf_regression"]
    results = run_quietly(
        tmp_path / "run",
        predictions=tmp_path / "planted.csv",
        selectors=[*finders, "random"],
        control="knn",
    )
    table = results.table.set_index("method")
    assert table.loc["single_best", "cost"] == table.loc["fair", "cost"]
    assert (table.loc[finders, "gap_closed"] > 0.85).all()
    assert table.loc["random", "improvement"] < 0

    costs = results.choices("planted").pivot(index="row_id", columns="method", values="cost")
    assert (costs.min(axis=1) == costs["oracle"]).all()

    gains = pd.read_csv(results.directory / "gains.csv", index_col="method")
    assert (gains.loc[finders, "p_holm"] < 0.001).all()
    assert gains.loc["knn (shuffled)", "low"] <= 0


@pytest.mark.parametrize(
    "settings",
    [
        {"protocol": "crossfit", "selectors": ["sas", "sas_plus", "stacking", *RIVALS]},
        {"protocol": "holdout", "selectors": ["knn", "average"], "tuning": {"budget": 3}},
    ],
    ids=["crossfit", "tuned holdout"],
)
def test_scrambled_test_targets_change_no_choice_and_no_prediction(tmp_path, settings):
    def choices(frame, out):
        results = run_quietly(
            tmp_path / out,
            tables={"frame": frame, "target": "y", "name": "curved"},
            portfolio=["lasso", "ransac", QUICK_TREE],
            folds=None,
            test_share=0.3,
            **settings,
        )
        assert results.failures.empty
        return results.choices("curved").query("method != 'oracle'")

    frame = curved_table()
    honest = choices(frame, "honest")
    test_rows = honest["row_id"].unique()
    frame.loc[test_rows, "y"] = np.random.default_rng(1).normal(500, 900, len(test_rows))
    scrambled = choices(frame, "scrambled")

    assert (honest["truth"] != scrambled["truth"]).all()
    decided = ["method", "row_id", "choice", "prediction"]
    pd.testing.assert_frame_equal(honest[decided], scrambled[decided], check_exact=True)


def test_on_pure_noise_only_the_oracle_gets_below_the_noise_floor(tmp_path):
    frame = curved_table(600).assign(y=np.random.default_rng(2).normal(size=600))
    memoriser = {"name": "sklearn.tree.DecisionTreeRegressor", "label": "memoriser"}
    results = run_quietly(
        tmp_path,
        tables={"frame": frame, "target": "y"},
        portfolio=["lasso", memoriser, QUICK_TREE],
        selectors=["sas", "sas_plus", *RIVALS],
    )
    floor = frame["y"].abs().mean()  # the error of predicting the true median, 0
    costs = results.per_dataset().set_index("method")["cost"]
    assert costs.drop("oracle").min() > 0.98 * floor
    assert costs["oracle"] < 0.85 * floor
    # The tree makes no error on rows that it has seen, so a leak would make it the single best.
    assert costs["single_best"] < costs["memoriser"]


@pytest.mark.fresh_workers
def test_the_seed_alone_decides_the_numbers(tmp_path):
    def numbers_of(out, **settings):
        table = {"frame": curved_table(), "target": "y"}
        run_quietly(tmp_path / out, tables=table, portfolio=["sgd", QUICK_TREE], **settings)
        return sorted(numbers(tmp_path / out).splitlines())

    first = numbers_of("first", selectors=["random", "rf_regression"])
    assert numbers_of("again", selectors=["rf_regression", "random"], jobs=2) == first
    assert numbers_of("other", selectors=["random", "rf_regression"], seed=1) != first


def test_groups_and_times_stay_apart_in_inner_and_outer_splits(tmp_path):
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(40), 5)
    # Rows of one patient are twins, so a tree that has seen one makes no error on the rest.
    twins = pd.DataFrame(
        {"x": rng.normal(size=40)[patient], "y": rng.normal(size=40)[patient], "patient": patient}
    )
    trend = pd.DataFrame({"x": np.arange(200.0), "y": np.arange(200.0), "day": np.arange(200)})
    results = run_quietly(
        tmp_path,
        tables=[
            {"frame": twins, "target": "y", "name": "twins", "group": "patient"},
            {
                "frame": trend.sample(frac=1, random_state=0),
                "target": "y",
                "name": "trend",
                "time": "day",
            },
        ],
        portfolio=["sklearn.tree.DecisionTreeRegressor", "lasso"],
        selectors=["random"],
    )
    for name in ("twins", "trend"):
        for scenario in results.matrix(name).scenarios():
            for side in (scenario.train, scenario.test):
                assert side.costs[:, 0].min() > 1e-9
                if name == "trend":  # a tree that knows only the past always predicts too low
                    assert (side.predictions[:, 0] < side.target).all()
