import re

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from support.openml_server import KEY, OpenMLServer, regression_frame
from support.problems import classified
from support.running import command, numbers, run_quietly

from sas_openml import InputError, Results

CLASSES = ["b, high", "low", "mid"]


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_figures_are_scikit_learns(tmp_path, n_classes):
    X, y, chances = classified(180)
    y = y % n_classes
    own = chances[:, 0, :n_classes].copy()
    own[-1, y[-1]] = 0
    own /= own.sum(axis=1, keepdims=True)
    columns = {f"prediction_{m}_{c}": own[:, c] for m in "ab" for c in range(n_classes)}
    table = pd.DataFrame({"x": X[:, 0], "target": y, "split": np.repeat(["train", "test"], 90)})
    y = y[90:]
    own = own[90:]
    known = {
        "log_loss": metrics.log_loss(y, own),
        "accuracy": metrics.accuracy_score(y, own.argmax(axis=1)),
        "auc": metrics.roc_auc_score(y, own[:, 1] if n_classes == 2 else own, multi_class="ovr"),
    }
    costs = {
        "log_loss": known["log_loss"],
        "zero_one": 1 - known["accuracy"],
        "brier": metrics.brier_score_loss(y, own),
    }
    for loss, cost in costs.items():
        settings = {"predictions": table.assign(**columns), "loss": loss, "selectors": "average"}
        found = run_quietly(tmp_path, **settings).table.set_index("method").loc["average"]
        assert found[[*known, "cost"]].to_dict() == pytest.approx(known | {"cost": cost})


def test_neither_the_learners_order_nor_the_test_labels_change_a_choice(tmp_path):
    X, y, chances = classified(200)
    frame = pd.DataFrame(X).add_prefix("x").assign(target=y, split=["train"] * 150 + ["test"] * 50)

    def choices(order, labels):
        columns = {f"prediction_m{a}_{c}": chances[:, a, c] for a in order for c in range(3)}
        methods = "ola,rf_regression,multiclass,random,knora_u,greedy_ensemble"
        table = frame.assign(target=labels, **columns)
        results = run_quietly(tmp_path, predictions=table, loss="zero_one", selectors=methods)
        assert results.failures.empty
        found = results.choices("table").query("method != 'oracle'")
        return found.drop(columns=["cost", "truth"]).astype({"choice": str})

    scrambled = np.append(y[:150], np.roll(y[150:], 1))
    pd.testing.assert_frame_equal(choices([0, 1, 2, 3, 4], y), choices([3, 1, 4, 0, 2], scrambled))


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    frame = regression_frame(90)
    frame["y"] = pd.qcut(frame["y"], 3, labels=["low", "mid", "b, high"]).astype(str)
    with OpenMLServer() as server:
        server.add_task(1, frame, folds=2, classification=True)
        settings = {"portfolio": "lasso,extra_trees", "selectors": "ola,stacking", "folds": None}
        out = tmp_path_factory.mktemp("classes")
        results = run_quietly(out, tasks=1, server=server.url, protocol="holdout", **settings)
        assert results.failures.empty
        yield server, out, frame["y"]


def test_a_task_defaults_to_log_loss_and_is_uploaded_with_confidences(served, monkeypatch):
    server, out, truth = served
    monkeypatch.setenv("OPENML_API_KEY", KEY)
    assert command("upload", out, "--yes") == 0
    ours = Results.load(out).table.query("kind in ('selector', 'combiner')")
    assert set(ours["measure"]) == {"log loss"}
    theirs = []
    for run in server.runs.values():
        for _, rows in run["predictions"].groupby("fold"):
            assert rows["correct"].tolist() == truth[rows["row_id"].astype(int)].tolist()
            confidences = rows[[f"confidence.{label}" for label in CLASSES]]
            assert rows["prediction"].tolist() == [
                CLASSES[n] for n in confidences.to_numpy().argmax(1)
            ]
            theirs.append(metrics.log_loss(rows["correct"], confidences))
    assert sorted(theirs) == pytest.approx(sorted(ours["cost"]))


def test_it_is_exported_frozen_reported_and_verified(served, tmp_path):
    _, out, _ = served
    for kind in ("amlb", "aslib", "matrix"):
        assert command("export", out, "--format", kind) == 0
    row = pd.read_csv(out / "export/amlb/results.csv").query("framework == 'ola'").iloc[0]
    table = pd.read_csv(out / "export/amlb/ola.seed0/predictions/data1/0/predictions.csv")
    assert table.columns.tolist() == [*CLASSES, "predictions", "truth"]
    assert (row["type"], row["metric"]) == ("multiclass", "neg_logloss")
    assert -row["result"] == pytest.approx(metrics.log_loss(table["truth"], table[CLASSES]), 1e-5)

    run_quietly(tmp_path, matrix=out / "export/matrix", selectors="ola,stacking")
    assert numbers(tmp_path) == numbers(out)
    with pytest.raises(InputError, match="--loss log_loss"):
        run_quietly(tmp_path, matrix=out / "export/matrix", loss="squared")
    assert command("verify", out, "--jobs", "1") == 0
    assert command("report", out, "--jobs", "1") == 0
    page = re.sub(r"base64,[\w+/=]+", "", (out / "report/index.html").read_text())
    assert "log loss" in page and "MAE" not in page and "regression task" not in page
