"""Write `models-N.tar.xz` with the installed release, once for each format N of a model folder.

Beside each folder lies what `predict --explain` answered for new.csv.
"""

import json
import shutil
import tempfile
from importlib.metadata import entry_points
from pathlib import Path

import numpy as np
import pandas as pd

from sas_openml import InputError, SelectorClassifier, SelectorRegressor

ROWS = 160
SMALL = {
    "catboost": {"iterations": 8, "depth": 3},
    "random_forest": {"n_estimators": 3},
    "adaboost": {"n_estimators": 3},
    "gradient_boosting": {"n_estimators": 4},
    "lightgbm": {"n_estimators": 8},
    "mlp": {"hidden_layer_sizes": 4},
    "strong_lightgbm": {"most_rounds": 12},
    "strong_catboost": {"most_rounds": 12, "depth": 3},
    "tabular_network": {"width": 8, "epochs": 2, "most_steps": 20},
    "extra_trees": {"trees": 3},
    "gaussian_process": {"centres": 20},
    "rf_regression": {"n_estimators": 3},
    "rf_tuned": {"n_estimators": 3},
    "multiclass": {"n_estimators": 3},
    "gbm_regression": {"n_estimators": 8},
    "pairwise": {"n_estimators": 4},
    "stacking": {"n_estimators": 20},
    "sas_plus": {"n_encoders": 2, "width": 16, "n_trees": 3},
    "sas_fast": {"n_personas": 8, "teacher": {"n_encoders": 2, "width": 16, "n_trees": 3}},
    "fixed_mix": {"budget": 1.0},
    "sas_mix": {"budget": 1.0},
}
PAPER = "lasso sgd mlp catboost random_forest adaboost ransac gradient_boosting lightgbm"
STRONG = (
    "strong_lightgbm strong_catboost tabular_network extra_trees neighbours gaussian_process "
    "splines"
)
METHODS = (
    "sas sas_plus sas_fast rf_regression rf_tuned gbm_regression knn multiclass pairwise "
    "single_best single_best_all_rows random ola knora_u meta_des average greedy_ensemble stacking "
    "fixed_mix sas_mix ridge kernel_ridge"
)


def command(*arguments):
    (script,) = entry_points(group="console_scripts", name="sas-openml")
    assert script.load()(list(arguments)) == 0


def entry(name, **params):
    return {"name": name, "params": SMALL.get(name, {}) | params}


def table(rows, seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "size": random.uniform(20, 200, rows).round(1),
            "age": np.where(random.random(rows) < 0.2, np.nan, random.integers(0, 60, rows)),
            "town": random.choice(["Ulm", "Jena", "Köln"], rows),
            "garden": random.random(rows) < 0.5,
            "sold": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(random.integers(0, 900, rows), "D"),
        }
    )
    price = np.where(frame["town"] == "Ulm", 3 * frame["size"], 400 * (frame["size"] > 100))
    frame["price"] = (price + random.normal(50, 10, rows)).round(2)
    frame["band"] = np.array(["low", "middle", "high"])[np.digitize(frame["price"], [100, 440])]
    frame["large"] = np.where(frame["size"] + random.normal(0, 20, rows) > 110, "yes", "no")
    return frame


def models():
    """Yield a name, an estimator, its target, and whether the folder keeps the rows."""
    few = [entry("lasso"), entry("lightgbm"), entry("splines")]
    settings = {"inner_folds": 2, "random_state": 0}
    for estimator, target in ((SelectorRegressor, "price"), (SelectorClassifier, "band")):
        for number, name in enumerate(METHODS.split()):
            model = estimator(entry(name), few, **settings)
            yield f"{target}-{name}", model, target, number % 2 == 0
    priced = SelectorRegressor(entry("gbm_regression", price_weight=0.1), few, **settings)
    yield "price-priced", priced, "price", True
    for estimator, target, imported in (
        (SelectorRegressor, "price", "sklearn.linear_model.Ridge"),
        (SelectorClassifier, "band", "sklearn.linear_model.LogisticRegression"),
        (SelectorClassifier, "large", "sklearn.naive_bayes.GaussianNB"),
    ):
        for name, names in {"paper": PAPER, "strong": STRONG, "imported": imported}.items():
            model = estimator("average", [entry(one) for one in names.split()], **settings)
            yield f"{target}-{name}", model, target, name == "strong"
    strong = [entry(one) for one in STRONG.split()]
    for loss in ("squared", "pinball:0.9"):
        model = SelectorRegressor(entry("stacking"), strong, loss=loss, protocol="holdout")
        yield f"price-{loss[:7]}", model.set_params(random_state=0), "price", True


def write(folder):
    train = table(ROWS, 0)
    new = table(24, 1).drop(columns=["price", "band", "large"])
    new.loc[0, "town"] = "Bonn"
    new.loc[1, "size"] = np.nan
    new.to_csv(folder / "new.csv", index=False)
    X = train[new.columns]
    for name, model, target, has_rows in models():
        model.fit(X, train[target])
        try:
            model.save(folder / name, *((X, train[target]) if has_rows else ()))
        except InputError:  # it needs its rows
            model.save(folder / name, X, train[target])
    for target, loss in (("price", "absolute"), ("band", "log_loss")):
        path = folder / "train.csv"
        train[[*new, target]].to_csv(path, index=False)
        flags = ["--table", str(path), "--target", target, "--loss", loss, "--method", "knn"]
        flags += ["--portfolio", "lasso,splines", "--inner-folds", "2"]
        command("fit", *flags, "--to", str(folder / f"{target}-command"))
        path.unlink()
    costs = train.assign(cost_flat=train["price"], cost_steep=3 * train["size"])
    costs[["size", "town", "cost_flat", "cost_steep"]].to_csv(path, index=False)
    command("fit", "--costs", str(path), "--to", str(folder / "router"))
    timed = ["--costs", str(path), "--cutoff", "400", "--method", "knn", "--presolve"]
    command("fit", *timed, "--to", str(folder / "router-scheduled"))
    rising = X.assign(price=train["price"] + 5 * (X["sold"] - X["sold"].min()).dt.days)
    rising.to_csv(path, index=False)
    flags = ["--table", str(path), "--target", "price", "--time", "sold", "--method", "average"]
    flags += ["--portfolio", "lasso,splines,neighbours"]
    command("fit", *flags, "--to", str(folder / "price-trend"))
    path.unlink()
    for model in sorted(folder.glob("*/")):
        to = ["--to", f"{model}.csv", *([] if "router" in model.name else ["--explain"])]
        command("predict", str(model), str(folder / "new.csv"), *to)
    return json.loads((model / "model.json").read_bytes())["format"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        number = write(Path(scratch))
        shutil.make_archive(str(Path(__file__).with_name(f"models-{number}")), "xztar", scratch)
