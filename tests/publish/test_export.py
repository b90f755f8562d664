import json
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import (
    accuracy_score,
    log_loss,
    mean_pinball_loss,
    roc_auc_score,
    root_mean_squared_error,
)
from support.openml_server import regression_frame
from support.running import command, run_quietly

from sas_openml import Results

AMLB_COLUMNS = (
    "id,task,framework,constraint,fold,type,result,metric,mode,version,params,app_version,utc,"
    "duration,training_duration,predict_duration,models_count,seed,info,mae,r2,rmse"
)


def export(folder, format, to=None, status=0):
    assert command("export", folder, "--format", format, *["--to", to] * bool(to)) == status
    return to or folder / "export" / format


def scenarios_in(folder):
    return sorted(path.parent for path in folder.glob("*/description.txt"))


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in files}


def assert_asf_reads(path, scenario):
    reader = pytest.importorskip("asf.scenario.aslib_reader")
    features, performance, _, folds, _, maximize, *_ = reader.read_aslib_scenario(str(path))
    assert maximize == scenario.measure.maximize
    for fold, side in enumerate((scenario.test, scenario.train), 1):
        ids = side.row_ids.astype(str)
        scores = performance.loc[ids, list(scenario.algorithms)]
        np.testing.assert_array_equal(scores, -side.costs if maximize else side.costs)
        np.testing.assert_array_equal(features.loc[ids].astype(float), side.X)
        assert (folds.loc[ids, "fold"] == fold).all()


def test_asf_reads_every_folds_matrix_with_the_same_values(folder):
    results, paths = Results.load(folder), scenarios_in(export(folder, "aslib"))
    names = sorted(results.table["dataset"].unique())
    scenarios = [one for name in names for one in results.matrix(name).scenarios()]
    assert len(paths) == 6
    for path, scenario in zip(paths, scenarios, strict=True):
        assert_asf_reads(path, scenario)


@pytest.fixture
def awkward(tmp_path):
    """A run on a predictions table whose names and gaps need care in ARFF."""
    names = ["size [m]", "a,b", 'it\'s "50%"', "instance_id", "two\nlines", "?"]
    frame = pd.DataFrame(np.arange(36.0).reshape(6, 6) / 7, columns=names).mask(np.eye(6) > 0)
    frame = frame.assign(target=np.arange(6), split=["train", "test"] * 3)
    for number, learner in enumerate(["?", "a b,c", "it's", "10", "%x", "{0}", "a\\b"]):
        frame[f"prediction_{learner}"] = 1e-9 * number + np.arange(6)[::-1] * number
    return run_quietly(tmp_path / "awkward", predictions=frame, selectors="single_best").directory


def test_awkward_names_and_gaps_survive_the_way_out_and_back_in(awkward, tmp_path):
    (path,) = scenarios_in(export(awkward, "aslib"))
    (ours,) = Results.load(awkward).matrix("table").scenarios()
    again = run_quietly(tmp_path / "again", aslib=path, selectors="single_best")
    (back,) = again.matrix(path.name).scenarios()  # the reverse would train on the test rows
    order = [back.algorithms.index(name) for name in ours.algorithms]
    np.testing.assert_array_equal(back.test.costs[:, order], ours.test.costs)
    np.testing.assert_array_equal(back.train.X, ours.train.X)
    assert_asf_reads(path, ours)


def test_a_measure_to_maximise_keeps_its_direction_and_is_no_regression(awkward, tmp_path, capsys):
    (path,) = scenarios_in(export(awkward, "aslib"))
    description = path / "description.txt"
    description.write_text(description.read_text().replace("maximize:\n- false", "maximize: true"))
    again = run_quietly(tmp_path / "again", aslib=path, folds=1, selectors="oracle").directory
    (second,) = scenarios_in(export(again, "aslib"))
    source = Results.load(again).matrix(path.name)
    assert source.scenarios()[0].measure.maximize
    assert_asf_reads(second, source.scenarios()[0])
    export(again, "amlb", status=2)
    assert "needs predictions" in capsys.readouterr().err


def test_amlb_results_follow_from_its_predictions_files(folder, server):
    to = export(folder, "amlb")
    table = pd.read_csv(to / "results.csv")
    assert ",".join(table) == AMLB_COLUMNS
    assert (table["result"] == -table["mae"]).all() and set(table["metric"]) == {"neg_mae"}
    assert len(table) == 4 * 6 and "oracle" not in set(table["framework"])
    assert not table["framework"].str.startswith("=").any()

    recomputed = {}
    for path in to.glob("*/predictions/*/*/predictions.csv"):
        rows, about = pd.read_csv(path), json.loads(path.with_name("metadata.json").read_bytes())
        assert list(rows) == ["predictions", "truth"]
        mae = (rows["predictions"] - rows["truth"]).abs().mean()
        recomputed[about["name"], about["framework"], *divmod(about["fold"], 2)] = mae
    ours = Results.load(folder).table.query("kind in ('selector', 'combiner')")
    ours = ours.set_index(["dataset", "method", "repeat", "fold"])["mae"]
    assert recomputed == pytest.approx(ours.to_dict())
    knn = table.query("id == 'openml.org/t/1' and framework == 'knn'")
    assert knn["fold"].tolist() == [0, 1, 2, 3]
    assert knn["mae"].tolist() == pytest.approx(ours["data1"]["knn"].tolist(), rel=1e-5)

    rows = pd.read_csv(to / "knn.seed0" / "predictions" / "data1" / "3" / "predictions.csv")
    truth = regression_frame(30)["y"][server.test_rows[1][1, 1]]
    assert rows["truth"].tolist() == pytest.approx(truth.tolist())


def test_amlbs_keys_are_unique_whatever_the_seeds_and_the_case(folder, settings):
    selectors = ["random", {"name": "knn", "label": "Random"}]
    run_quietly(folder, **settings | {"tasks": 2, "selectors": selectors, "n_seeds": 2})
    table = pd.read_csv(export(folder, "amlb") / "results.csv")
    assert len(table) == len(Results.load(folder).table.query("kind == 'selector'"))
    keys = table[["task", "fold"]].assign(framework=table["framework"].str.lower())
    assert set(table["seed"]) == {0, 1} and not keys.duplicated().any()


@pytest.mark.parametrize(
    ("loss", "metric", "measure"),
    [
        ("squared", "rmse", root_mean_squared_error),
        ("pinball:0.9", "mean_pinball_loss_at_0.9", partial(mean_pinball_loss, alpha=0.9)),
    ],
)
def test_amlbs_metric_is_that_of_the_runs_loss(tmp_path, loss, metric, measure):
    frame = pd.DataFrame({"x": range(6), "target": [1, 5, 2, 9, 4, 3], "prediction_a": 4.0})
    frame = frame.assign(prediction_b=100.0, split=["train", "test"] * 3)
    run_quietly(tmp_path, predictions=frame, selectors="single_best", loss=loss)
    to = export(tmp_path, "amlb")
    (row,) = pd.read_csv(to / "results.csv").to_dict("records")
    assert row["metric"] == f"neg_{metric}"
    assert row[metric] == -row["result"] == pytest.approx(measure([5, 9, 3], [4] * 3), rel=1e-5)
    # AMLB has no pinball loss, so it is asked for its usual metric.
    assert json.loads(next(to.rglob("metadata.json")).read_bytes())["metric"] == "rmse"


def scores_as_amlb_reads(path):
    """AMLB numbers the stripped, lower-case labels in sorted order, and takes columns by place."""
    table = pd.read_csv(path, dtype=object)
    labels = sorted(label.strip().lower() for label in table.columns[:-2])
    probabilities = table.iloc[:, :-2].to_numpy(float)
    truth = [labels.index(label.strip().lower()) for label in table.iloc[:, -1]]
    predicted = [labels.index(label.strip().lower()) for label in table.iloc[:, -2]]
    scores = {"acc": accuracy_score(truth, predicted), "logloss": log_loss(truth, probabilities)}
    if len(labels) == 2:
        scores["auc"] = roc_auc_score(truth, probabilities[:, 1])
    return scores


@pytest.mark.parametrize(
    "classes",
    [["no", "Yes"], ["2", "10"], ["b", "C", "=a", "10", "9"], ["NULL", "null_", "Truth"]],
    ids=" ".join,
)
def test_amlb_scores_exported_classes_as_we_do(tmp_path, classes):
    codes = np.arange(12 * len(classes)) // 2 % len(classes)
    weights = np.random.default_rng(0).random((len(codes), len(classes)))
    weights += 0.5 * np.eye(len(classes))[codes]
    frame = pd.DataFrame(weights / weights.sum(axis=1, keepdims=True), columns=classes)
    frame = pd.concat(
        [frame.add_prefix("prediction_a_"), frame.add_prefix("prediction_b_")], axis=1
    )
    frame["target"] = np.array(classes)[codes]
    frame["split"] = np.resize(["train", "test"], len(codes))
    frame["x"] = weights[:, 0]
    frame.to_csv(tmp_path / "Pets.csv", index=False)
    out = tmp_path / "run"
    run_quietly(out, predictions=tmp_path / "Pets.csv", selectors="single_best")

    to = export(out, "amlb")
    table = pd.read_csv(to / "results.csv")
    (row,) = table.to_dict("records")
    folder = to / "single_best.seed0" / "predictions" / row["task"] / "0"
    theirs = scores_as_amlb_reads(folder / "predictions.csv")
    ours = table.loc[0, "acc":].to_dict()
    assert theirs == pytest.approx(ours, rel=1e-5)
    assert json.loads((folder / "metadata.json").read_bytes())["metrics"] == sorted(theirs)
    assert np.isnan(row["training_duration"])  # nobody timed these learners


def test_amlbs_durations_include_the_learners(folder):
    table = Results.load(folder).table
    is_learner = table["kind"] == "learner"
    table["fit_seconds"] = np.where(is_learner, 100.0 * (1 + table["fold"]), 1.0)
    table["serve_seconds"] = 5.0
    table.to_parquet(folder / "results.parquet")
    n_learners = table.loc[is_learner, "method"].nunique()

    rows = pd.read_csv(export(folder, "amlb") / "results.csv")
    expected = 1 + n_learners * 100 * (1 + rows["fold"] % 2)
    assert rows["training_duration"].tolist() == expected.tolist()
    assert rows["duration"].tolist() == (expected + 5).tolist()
    assert set(rows["predict_duration"]) == {5}


def test_a_failed_method_has_an_empty_result_and_its_message(folder):
    table = Results.load(folder).table
    table.loc[table["method"] == "knn", ["status", "error", "mae"]] = "failed", "Boom", np.nan
    table.to_parquet(folder / "results.parquet")
    rows = pd.read_csv(export(folder, "amlb") / "results.csv").query("framework == 'knn'")
    assert rows["result"].isna().all() and rows["info"].tolist() == ["Boom"] * 6


@pytest.mark.parametrize(("to", "said"), [(".", "is a run folder"), ("run.log", "cannot write")])
def test_an_export_replaces_no_file_of_a_run(folder, capsys, to, said):
    export(folder, "amlb", folder / to, status=2)
    assert said in capsys.readouterr().err


@pytest.mark.parametrize("is_listed", [True, False], ids=["listed", "from before the list"])
@pytest.mark.parametrize("format", ["aslib", "amlb", "matrix"])
def test_a_second_export_replaces_the_first_whole(folder, awkward, tmp_path, format, is_listed):
    to = export(folder, format, awkward / "export" / format)
    if not is_listed:
        (listing,) = to.glob(".*")
        listing.unlink()
    (to / "notes.txt").write_text("mine")
    fresh = export(awkward, format, tmp_path / "fresh")
    (fresh / "notes.txt").write_text("mine")
    assert contents(export(awkward, format)) == contents(fresh)
    assert len([*to.rglob("*")]) == len([*fresh.rglob("*")])


@pytest.mark.parametrize("after_an_export", [False, True])
@pytest.mark.parametrize(
    ("format", "file"),
    [
        ("amlb", "results.csv"),
        ("aslib", "data1-repeat0-fold0/readme.txt"),
        ("matrix", "data1/matrix.json"),
    ],
)
def test_a_users_own_file_stops_an_export(folder, tmp_path, capsys, format, file, after_an_export):
    to = export(folder, format, tmp_path / "mine") if after_an_export else tmp_path / "mine"
    (to / file).parent.mkdir(parents=True, exist_ok=True)
    with (to / file).open("a") as stream:
        stream.write("id,task,framework,app_version\n1,cars,mine,dev\n")
    before = contents(to)
    export(folder, format, to, status=2)
    assert str(to / file) in capsys.readouterr().err and contents(to) == before


def test_a_matrix_that_was_saved_by_hand_outlasts_an_export(folder, awkward, tmp_path):
    before = contents(saved := Results.load(awkward).matrix("table").save(tmp_path / "all/table"))
    export(folder, "matrix", saved.parent)
    assert contents(saved) == before
