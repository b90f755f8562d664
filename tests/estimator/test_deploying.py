import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from sas_openml import InputError, SelectorRegressor
from sas_openml._cli import main
from sas_openml._estimator import folder, predicting
from sas_openml._estimator.deployed import Deployed
from sas_openml._estimator.from_run import _usual_choice, examples_of
from sas_openml._store import RunFolder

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
    assert main(line.split()) == status


def predictions(table, model="model", flags=""):
    table.to_csv("new.csv", index=False)
    command(f"predict {model} new.csv --to out.csv {flags}")
    return pd.read_csv("out.csv")


def edit(change):
    about = json.loads(Path("model/model.json").read_text())
    change(about)
    Path("model/model.json").write_text(json.dumps(about))


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(place := tmp_path_factory.mktemp("fitted"))
        houses().to_csv("houses.csv", index=False)
        command(f"{FIT} --method knn --to model")
    return place


@pytest.fixture(autouse=True)
def here(fitted, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(fitted, tmp_path / "here"))


def test_rows_are_answered_in_order_by_column_name_and_alone_as_in_a_batch(monkeypatch, capsys):
    monkeypatch.setattr(predicting, "_BATCH_ROWS", 50)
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


def test_what_differs_is_told_by_column(capsys):
    table = houses()
    predictions(table.assign(town=table["town"].str.lower(), size=np.nan))
    told = capsys.readouterr().err
    assert "'size' is empty" in told
    assert "'town' has unknown labels in 120 of 120 rows" in told
    assert "Training had 'Ulm'" in told or "Training had 'Jena'" in told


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
        (f"{FIT} --to model", "--method"),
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
    def interrupt(*_):
        raise KeyboardInterrupt

    Path("out.csv").write_text("earlier")
    before, answers, rename = contents(), Deployed.answers, Path.rename
    monkeypatch.setattr(Deployed, "answers", lambda *a: (interrupt if len(a[1]) else answers)(*a))
    command("predict model houses.csv --to out.csv", status=130)
    monkeypatch.setattr(
        Path, "rename", lambda *a: (interrupt if a[0].suffix == ".part" else rename)(*a)
    )
    command(f"{FIT} --method average --to model", status=130)
    assert contents() == before


def test_under_other_versions_it_refits_and_says_so(capsys):
    before = predictions(houses())
    edit(lambda about: about["versions"].update(numpy="1.0"))
    Path("model/fitted.pickle").write_bytes(b"what another version wrote")
    with pytest.warns(UserWarning, match="numpy was 1.0"):
        again = SelectorRegressor.load("model").predict(houses())
    assert again == pytest.approx(before["prediction"].to_numpy())
    command("fit model --to model")
    pd.testing.assert_frame_equal(predictions(houses()), before)
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda about: about["files"].update({"fitted.pickle": ""}), "damaged"),
        (lambda about: about.update(format=folder.FORMAT + 1), "Upgrade"),
        (lambda about: about.pop("recipe"), "model.json is damaged"),
    ],
)
def test_without_its_rows_a_stale_model_is_refused(change, message):
    SelectorRegressor.load("model").save("model")
    assert not Path("model/rows.parquet").exists()
    edit(change)
    with pytest.raises(InputError, match=message):
        SelectorRegressor.load("model")


def test_a_model_saved_from_python_keeps_formulas_as_text():
    X, y = houses().drop(columns="price"), houses()["price"]
    model = SelectorRegressor("single_best", [("=1+1", Ridge(1e-9))]).fit(X, -y)
    with pytest.raises(InputError, match="not those"):
        model.save("saved", X, y)
    model.save("saved", X, -y)
    found = predictions(X, "saved", "--explain")
    assert set(found["learner"]) == {"'=1+1"}
    assert found["prediction"].to_numpy() == pytest.approx(-y, rel=0.1)
    with pytest.raises(InputError, match="cannot hold the parameter 'steps'"):
        SelectorRegressor("single_best", [make_pipeline(Ridge())]).fit(X, y).save("other")


@pytest.mark.xfail(reason="needs probe rows")
def test_a_plugin_in_the_current_folder_is_found_and_an_edit_of_it_is_seen():
    code = "class Flat:\n def fit(s, X, y): return s\n def predict(s, X): return X[:, 0] * 0 + "
    Path("flat_plugin.py").write_text(code + "0")
    command(f"{FIT} --portfolio flat_plugin:Flat --method average --to model --no-rows")
    assert predictions(houses())["prediction"][0] == pytest.approx(houses()["price"].mean(), 0.01)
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


def test_of_the_folds_choices_the_commonest_wins_and_then_the_cheapest():
    trials = [{"config:k": k, "metric:cost": cost} for k, cost in [(1, 3), (2, 1), (1, 4), (3, 2)]]
    assert _usual_choice(trials) == {"k": 1}
    assert _usual_choice(trials[:2]) == {"k": 2}


def test_an_older_run_gives_its_rows_from_its_matrices():
    shutil.unpack_archive(STORED / "format-1.zip", "run")
    run = RunFolder("run")
    examples, test = examples_of(run, "concrete", []), run.matrix("concrete").folds[0].scenario.test
    assert len(examples.target) == run.dataset("concrete").n_rows
    rows = examples.row_ids.searchsorted(test.row_ids)
    np.testing.assert_array_equal(examples.features.iloc[rows], test.X)
    np.testing.assert_array_equal(examples.target[rows], test.target)
    command("fit run --method k5 --to model")
    assert SelectorRegressor.load("model").selector_.k == 5


def test_the_manuals_walk_through():
    page = (STORED.parents[1] / "docs" / "estimator.md").read_text(encoding="utf-8")
    run, fit, predict = re.findall(r"^sas-openml (.*)", page, re.M)[:3]
    houses(20).drop(columns="price").to_csv("new.csv", index=False)
    quickly = "--portfolio splines,neighbours --folds 1 --inner-folds 2 --jobs 1 --no-report"
    for line in (f"{run} {quickly} --selectors sas_fast", fit, predict):
        command(line)
    found = pd.read_csv("prices.csv")
    assert (found["prediction"] - houses(20)["price"]).abs().median() < 1
    assert found["persona"].str.match(r"persona \d+, .*% of rows: ").all()


@pytest.mark.parametrize("number", range(1, folder.FORMAT + 1))
def test_a_stored_model_of_each_format_still_answers(number):
    shutil.unpack_archive(STORED / f"model-{number}.zip", "stored")
    found = predictions(houses(), "stored")
    assert (found["prediction"] - houses()["price"]).abs().median() < 1
