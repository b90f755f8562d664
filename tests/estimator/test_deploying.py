import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from support import running

from sas_openml import InputError, Results, SelectorRegressor

STORED = Path(__file__).parents[1] / "stored"
FIT = "fit --table houses.csv --target price --portfolio splines,neighbours --inner-folds 2"


def houses(rows=120):
    """The price is 2 x size, plus 100 in Ulm. Districts are labels that look like numbers."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "size": random.uniform(20, 200, rows).round(1),
            "town": random.choice(["Ulm", "Jena"], rows),
            "district": random.choice(["01", "02", "x"], rows),
        }
    )
    return table.assign(price=2 * table["size"] + 100 * (table["town"] == "Ulm"))


def command(line, status=0):
    assert running.command(*line.split()) == status


def predictions(table, model="model", flags=""):
    table.to_csv("new.csv", index=False)
    command(f"predict {model} new.csv --to out.csv {flags}")
    return pd.read_csv("out.csv")


def edit(change, model="model"):
    about = json.loads(Path(model, "model.json").read_text())
    change(about)
    Path(model, "model.json").write_text(json.dumps(about))


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        place = tmp_path_factory.mktemp("fitted")
        patch.chdir(place)
        houses().to_csv("houses.csv", index=False)
        command(f"{FIT} --method knn --to model")
    return place


@pytest.fixture(autouse=True)
def here(fitted, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(fitted, tmp_path / "here"))


def test_rows_are_answered_in_order_by_column_name_and_alone_as_in_a_batch(capsys):
    table = houses()
    found = predictions(table[table.columns[::-1]].assign(extra="a"))
    assert list(found) == ["prediction", "learner"]
    assert (found["prediction"] - table["price"]).abs().median() < 1
    row = table.index[table["district"] == "01"][:1]
    pd.testing.assert_frame_equal(
        predictions(table.loc[row]), found.loc[row].reset_index(drop=True)
    )
    assert list(predictions(table[:0])) == ["prediction", "learner"]
    assert capsys.readouterr().err == ""
    loaded = SelectorRegressor.load("model")
    assert loaded.predict(table) == pytest.approx(found["prediction"].to_numpy())


def test_an_empty_feature_stops_it_unless_it_is_meant(capsys):
    houses().assign(size=np.nan).to_csv("empty.csv", index=False)
    command("predict model empty.csv --to out.csv", status=2)
    assert "'size'" in capsys.readouterr().err
    command("predict model empty.csv --to out.parquet --allow-odd-columns --keep town")
    assert pd.read_parquet("out.parquet")["town"].tolist() == houses()["town"].tolist()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("predict model narrow.csv --to out.csv", "column 'town' is missing"),
        ("predict model words.csv --to out.csv", "'size' holds numbers, but its data row 120"),
        ("predict model houses.csv --to houses.csv", "would overwrite"),
        ("predict model houses.csv --to model/rows.parquet", "would overwrite"),
        ("predict . houses.csv --to out.csv", "not a model folder"),
        (f"{FIT} --method oracle --to model", "needs the test rows"),
        (f"{FIT} --method knn --to .", "no part of a model"),
        (f"{FIT} --method knn --to houses.csv", "is a file"),
        (f"{FIT} --method knn --to model --no-rows", "neighbours, knn"),
        ("fit model --loss squared --to other", "--loss does not go with a model"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(line, message, capsys):
    table = houses()
    table.drop(columns="town").to_csv("narrow.csv", index=False)
    table.assign(size=[*table["size"][:-1], "large"]).to_csv("words.csv", index=False)
    Path("out.csv").write_text("earlier")
    before = contents()
    command(line, status=2)
    assert message in capsys.readouterr().err
    assert contents() == before


def test_an_interruption_leaves_nothing_and_replaces_nothing(monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    Path("out.csv").write_text("earlier")
    before = contents()
    rename = Path.rename
    monkeypatch.setattr(pd.DataFrame, "to_csv", interrupt)
    command("predict model houses.csv --to out.csv", status=130)
    monkeypatch.setattr(
        Path, "rename", lambda *a: (interrupt if a[0].suffix == ".part" else rename)(*a)
    )
    command(f"{FIT} --method average --to model", status=130)
    assert contents() == before


def test_other_versions_that_change_no_answer_need_no_refit(capsys):
    before = predictions(houses())
    edit(lambda about: about["versions"].update({"numpy": "1.0", "scikit-learn": "1.0"}))
    pd.testing.assert_frame_equal(predictions(houses()), before)
    assert capsys.readouterr().err == ""


def test_a_damaged_fit_is_made_again_from_the_rows(capsys):
    before = predictions(houses())
    Path("model/fitted.pickle").write_bytes(b"cut short")
    with pytest.warns(UserWarning, match="Refitting.*fitted.pickle is missing or damaged"):
        again = SelectorRegressor.load("model").predict(houses())
    assert again == pytest.approx(before["prediction"].to_numpy())
    command("fit model --to model")
    pd.testing.assert_frame_equal(predictions(houses()), before)
    assert capsys.readouterr().err == ""


def test_a_library_that_misreads_the_fit_leads_to_a_refit_or_to_its_version(monkeypatch, capsys):
    fit = f"{FIT} --portfolio sklearn.linear_model.Ridge --method single_best"
    command(f"{fit} --to bare --no-rows")
    command(f"{fit} --to model")
    before = predictions(houses())
    for name in ("model", "bare"):
        edit(lambda about: about["versions"].update({"scikit-learn": "1.0"}), name)

    def misread(self, state):
        vars(self).update(state, intercept_=state["intercept_"] + 0.01)

    monkeypatch.setattr(Ridge, "__setstate__", misread)
    pd.testing.assert_frame_equal(predictions(houses()), before)
    assert re.search("Refitting.*scikit-learn was 1.0", capsys.readouterr().err)
    with pytest.raises(InputError, match=r"Install scikit-learn==1\.0"):
        SelectorRegressor.load("bare")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda about: about.update(files={}), "damaged.*without its training rows"),
        (lambda about: about.update(format=about["format"] + 1), "Upgrade"),
        (lambda about: about.pop("recipe"), "model.json is damaged"),
    ],
)
def test_a_folder_that_cannot_be_used_is_refused(change, message):
    edit(change)
    with pytest.raises(InputError, match=message):
        SelectorRegressor.load("model")


def test_a_model_saved_from_python_keeps_formulas_as_text():
    X = houses().drop(columns="price")
    y = houses()["price"]
    model = SelectorRegressor("single_best", [("=1+1", Ridge(1e-9))]).fit(X, -y)
    with pytest.raises(InputError, match="not those"):
        model.save("saved", X, y)
    model.save("saved", X, -y)
    found = predictions(X, "saved", "--explain")
    assert set(found["learner"]) == {"'=1+1"}
    assert found["prediction"].to_numpy() == pytest.approx(-y, rel=0.1)
    with pytest.raises(InputError, match="cannot hold the parameter 'steps'"):
        SelectorRegressor("single_best", [make_pipeline(Ridge())]).fit(X, y).save("other")


def test_a_plugin_in_the_current_folder_is_found_and_judged_by_its_answers():
    code = "class Flat:\n def fit(s, X, y): return s\n def predict(s, X): return X[:, 0] * 0 + "
    Path("flat_plugin.py").write_text(code + "0")
    command(f"{FIT} --portfolio flat_plugin:Flat --method average --to model --no-rows")
    assert predictions(houses())["prediction"][0] == pytest.approx(houses()["price"].mean(), 0.01)
    Path("flat_plugin.py").write_text(code + "0  # a comment")
    command("predict model houses.csv --to out.csv")
    Path("flat_plugin.py").write_text(code + "1.0")
    command("predict model houses.csv --to out.csv", status=2)


def test_a_runs_method_gets_its_tuned_settings_its_loss_and_every_row():
    command(
        "run --table houses.csv --target price --portfolio lasso --selectors knn --loss squared "
        "--protocol holdout --folds 1 --tune random --budget 3 --jobs 1 --no-report --out run"
    )
    Path("houses.csv").unlink()
    command("fit run --dataset houses --method knn --to model")
    trials = pd.read_csv("run/trials.csv").query("`summary:chosen`").set_index("summary:method")
    model = SelectorRegressor.load("model")
    assert model.portfolio[0]["params"]["alpha"] == pytest.approx(
        trials.at["lasso", "config:alpha"]
    )
    assert model.selector["params"] == {"max_k": trials.at["knn", "config:max_k"]}
    assert (model.loss, model.protocol) == ("squared", "holdout")
    assert len(pd.read_parquet("model/rows.parquet")) == 120

    trials = json.loads(Path("run/trials.json").read_text())
    chosen = next(one for one in trials if one["summary:chosen"] and "config:max_k" in one)
    metric = next(key for key in chosen if key.startswith("metric:"))
    folds = [chosen | {"config:max_k": k, metric: cost} for k, cost in [(16, 3), (32, 1), (16, 4)]]
    for some, usual in ((folds, 16), (folds[:2], 32)):  # the commonest, and then the cheapest
        Path("run/trials.json").write_text(json.dumps(some))
        command("fit run --method knn --to model")
        assert SelectorRegressor.load("model").selector_.max_k == usual


def test_an_older_run_gives_its_rows_from_its_matrices():
    shutil.unpack_archive(STORED / "format-1.zip", "run")
    command("fit run --method k5 --to model")
    assert SelectorRegressor.load("model").selector_.k == 5
    test = Results.load("run").matrix("concrete").folds[0].scenario.test
    rows = pd.read_parquet("model/rows.parquet").set_index("row_id").loc[test.row_ids]
    np.testing.assert_array_equal(rows.filter(like="feature_"), test.X)
    np.testing.assert_array_equal(rows["target"], test.target)


def test_the_target_decides_the_task_and_stacking_is_the_default():
    command(f"{FIT} --to numbers")
    command(f"{FIT.replace('price', 'town')} --to classes")
    assert SelectorRegressor.load("numbers").selector["name"] == "stacking"
    found = predictions(houses(), "classes")
    assert list(found) == ["prediction", "probability_Jena", "probability_Ulm"]
    assert (found["prediction"] == houses()["town"]).mean() > 0.95


def test_groups_and_time_reach_the_method_also_in_a_refit():
    Path("spy_plugin.py").write_text(
        "from sas_openml.selectors import Selector\n"
        "class Spy(Selector):\n"
        "    def fit(self, X, costs, groups=None, time=None):\n"
        "        self.seen_ = groups, time\n"
        "    def predict_scores(self, X):\n"
        "        return X[:, :2] * 0\n"
    )
    houses().assign(street=np.arange(120) // 4).to_csv("houses.csv", index=False)
    for flag, position in (("--group", 0), ("--time", 1)):
        command(f"{FIT} {flag} street --method spy_plugin:Spy --to model")
        command("fit model --to again")
        for name in ("model", "again"):
            seen = SelectorRegressor.load(name).selector_.seen_[position]
            assert set(np.unique(seen, return_counts=True)[1]) == {4}
    pd.concat([houses()] * 2).to_csv("houses.csv", index=False)
    command(f"{FIT} --method spy_plugin:Spy --to model")
    copies = SelectorRegressor.load("model").selector_.seen_[0]
    assert copies[:120].tolist() == copies[120:].tolist() and len(set(copies)) > 100


def test_from_a_run_to_explained_predictions():
    command(
        "run --table houses.csv --target price --portfolio splines,neighbours --selectors sas_fast "
        "--folds 1 --inner-folds 2 --jobs 1 --no-report --out run"
    )
    command("fit run --dataset houses --method sas_fast --to model")
    found = predictions(houses(20).drop(columns="price"), flags="--explain")
    assert (found["prediction"] - houses(20)["price"]).abs().median() < 1
    # One learner is exact on every row, so no kind of row differs from another.
    assert set(found["persona"]) == {"no description holds on held-out rows"}


def test_the_earliest_stored_model_still_answers():
    shutil.unpack_archive(STORED / "model-1.zip", "stored")
    found = predictions(houses(), "stored")
    assert (found["prediction"] - houses()["price"]).abs().median() < 1


@pytest.mark.parametrize("is_from_a_run", [False, True])
def test_a_model_holds_neither_its_files_name_nor_labels_of_rows_that_did_not_train(
    is_from_a_run, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=61), "y": [*rng.normal(size=60), np.nan]})
    table["site"] = ["north", "south"] * 30 + ["withdrawn"]
    table["mark"] = [None] * 60 + ["withdrawn"]
    table.to_csv("secret.csv", index=False)
    source = "--table secret.csv --target y --portfolio lasso,sgd"
    if is_from_a_run:
        command(f"run {source} --selectors knn --folds 2 --jobs 1 --no-report --out run")
        source = "run"
    command(f"fit {source} --method knn --to model")
    command("fit model --to again")

    for folder in ("model", "again"):
        content = (tmp_path / folder / "rows.parquet").read_bytes()
        assert b"secret" not in content and b"withdrawn" not in content
        rows = pd.read_parquet(f"{folder}/rows.parquet")
        assert list(rows["feature_site"].cat.categories) == ["north", "south"]
        assert rows["feature_mark"].isna().all()
    first = SelectorRegressor.load("model").predict(table[["x", "site", "mark"]][:60])
    second = SelectorRegressor.load("again").predict(table[["x", "site", "mark"]][:60])
    assert first.tolist() == second.tolist()
