"""A few numbers from every built-in, by which test_revisions.py notices that one has changed.

    python tests/config/built_in_numbers.py

records them in built_in_numbers.json, and refuses numbers that changed under the same revision.
--same-code says that only another processor or a library's new version moved them.
"""

import hashlib
import inspect
import io
import json
import platform
import re
import sys
import tempfile
from contextlib import redirect_stdout
from functools import cache, partial
from importlib.metadata import entry_points, version
from pathlib import Path

import numpy as np
import pandas as pd

from sas_openml import Experiment, Router, SelectorClassifier, SelectorRegressor, run
from sas_openml._config.fingerprint.revisions import REVISIONS
from sas_openml.selectors import Combiner, Selector, get_selector

RECORD = Path(__file__).with_suffix(".json")
N_NEW = 8
LIBRARIES = "amltk ConfigSpace catboost lightgbm numpy pandas scipy scikit-learn torch"
# Short training keeps the test quick, and gives rounding no time to grow. The defaults that these
# replace need no revision, since a result's key holds every parameter.
SMALL = {
    "catboost": {"iterations": 8, "depth": 3},
    "random_forest": {"n_estimators": 4},
    "adaboost": {"n_estimators": 4},
    "gradient_boosting": {"n_estimators": 4},
    "lightgbm": {"n_estimators": 8},
    "mlp": {"hidden_layer_sizes": 8, "max_iter": 30, "learning_rate_init": 0.03},
    "strong_lightgbm": {"most_rounds": 12},
    "strong_catboost": {"most_rounds": 12, "depth": 3},
    "tabular_network": {"width": 8, "epochs": 20, "most_steps": 40},
    "extra_trees": {"trees": 4},
    "gaussian_process": {"centres": 20},
    "rf_regression": {"n_estimators": 4},
    "rf_tuned": {"n_estimators": 4},
    "multiclass": {"n_estimators": 4},
    "gbm_regression": {"n_estimators": 8},
    "pairwise": {"n_estimators": 4},
    "stacking": {"n_estimators": 20},
    "sas": {"steps_per_row": 0.05, "k": 9, "vote": "mean_cost"},
    "sas_plus": {"steps": 10},
    "sas_fast": {"steps": 10, "teacher": {"steps": 10}},
}
OPTIONAL = ("realmlp", "tabm", "xgboost")
"""Their libraries are in no test environment, so their changes need a revision raised by hand."""


class Witness(Selector):
    """Keeps what a method is told of the learners."""

    def fit(self, X, costs, prices):
        self.costs_ = costs
        self.prices_ = prices
        return self

    def predict_scores(self, X):
        return np.zeros((len(X), 1))


def command(*arguments):
    """Run `sas-openml` in this process, and return what it prints."""
    (script,) = entry_points(group="console_scripts", name="sas-openml")
    with redirect_stdout(io.StringIO()) as printed:
        assert script.load()(list(arguments)) == 0
    return printed.getvalue()


def listed_learners():
    _, from_learners = command("list").split("\nLearners\n")
    section, _ = from_learners.split("\n\n", 1)
    return [line.split()[0] for line in section.splitlines()]


def table(n_rows):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(n_rows, 3)), columns=["a", "b", "c"])
    X["kind"] = random.choice(["red", "green", "blue"], n_rows)
    y = 2 * X["a"] + X["b"] ** 2 + (X["kind"] == "red") + random.normal(0, 0.3, n_rows)
    X.loc[::7, "c"] = np.nan
    return X, y.to_numpy()


def of_learner(name, has_classes, has_text=False, **settings):
    """Return its answers on new rows, its costs on training rows, and its price."""
    X, y = table(90 + N_NEW)
    if has_text:
        words = np.array(
            [
                "the",
                "quick",
                "brown",
                "fox",
                "jumps",
                "over",
                "a",
                "lazy",
                "dog",
                "near",
                "old",
                "mill",
                "ponds",
            ]
        )
        drawn = np.random.default_rng(0).choice(words, (len(X), 9))
        X["text"] = [" ".join(row) for row in drawn]
        y = y + 3 * (drawn == "fox").sum(axis=1)
    portfolio = [{"name": name, "params": SMALL.get(name, {})}]
    settings |= {"inner_folds": 2, "random_state": 0}
    if has_classes:
        model = SelectorClassifier(Witness(), portfolio, **settings)
        model.fit(X[N_NEW:], np.digitize(y[N_NEW:], [0, 2]))
        answers = model.predict_proba(X[:N_NEW])[:, 1]
    else:
        model = SelectorRegressor(Witness(), portfolio, **settings)
        answers = model.fit(X[N_NEW:], y[N_NEW:]).predict(X[:N_NEW])
    witness = model.selector_
    return {"answers": answers, "costs": witness.costs_[:N_NEW], "price": witness.prices_}


def problem(has_classes):
    """Return the arguments of `fit`. Each of three learners is best in a region of its own."""
    random = np.random.default_rng(0)
    n_rows = 160
    X = random.normal(size=(n_rows, 3))
    skill = np.column_stack([X[:, 0], -X[:, 0], X[:, 1] / 2])
    given = {"X": X, "prices": np.array([1e-5, 2e-5, 4e-5]), "segments": (X[:, 0] > 0).astype(int)}
    if has_classes:
        target = random.integers(3, size=n_rows)
        hints = (2 * skill.clip(0))[:, :, None] * np.eye(3)[target][:, None]
        odds = np.exp(hints + random.normal(size=(n_rows, 3, 3)))
        predictions = odds / odds.sum(axis=2, keepdims=True)
        costs = -np.log(predictions[np.arange(n_rows), :, target])
        given["groups"] = np.arange(n_rows) // 2  # so that the folds by group are covered too
    else:
        target = random.uniform(5, 10, n_rows)
        predictions = target[:, None] + random.normal(size=(n_rows, 3)) * np.exp(-skill)
        costs = np.abs(predictions - target[:, None])
    return given | {"costs": costs, "target": target.astype(float), "predictions": predictions}


def of_method(name, has_classes, **params):
    """Return a selector's scores or a combiner's predictions on new rows."""
    given = problem(has_classes)
    new = {key: values[:N_NEW] for key, values in given.items()}
    train = {key: values[N_NEW:] for key, values in given.items()} | {"prices": given["prices"]}
    method = get_selector(name, random_state=0, **SMALL.get(name, {}), **params)
    named = inspect.signature(method.fit).parameters
    method.fit(**{key: values for key, values in train.items() if key in named})
    if isinstance(method, Combiner):
        return {"answers": method.combine(new["X"], new["predictions"])}
    told = {"segments": new["segments"]} if method.uses_segments else {}
    return {"scores": method.predict_scores(new["X"], **told)}


def of_schedule():
    random = np.random.default_rng(0)
    seconds = np.exp(random.normal(3, 3, (60, 3))).clip(max=100)
    costs = pd.DataFrame(seconds, columns=["cost_a", "cost_b", "cost_c"]).assign(x=range(60))
    with tempfile.TemporaryDirectory() as folder:
        costs.to_csv(f"{folder}/costs.csv", index=False)
        flags = ["--costs", f"{folder}/costs.csv", "--cutoff", "100", "--presolve"]
        command("fit", *flags, "--method", "knn", "--to", f"{folder}/model")
        return {"seconds": [budget for _, budget in Router.load(f"{folder}/model").schedule]}


def of_run(kind):
    """Return the costs of a run that tunes its learners or its methods, with a control."""
    X, y = table(90)
    is_learners = kind == "learners"
    with tempfile.TemporaryDirectory() as folder:
        experiment = Experiment(
            tables={"frame": X.assign(y=y), "target": "y"},
            portfolio="lasso,splines",
            selectors="oracle" if is_learners else "knn",
            control=None if is_learners else "knn",
            tuning={"budget": 3, "learners": is_learners, "selectors": not is_learners},
            folds=1,
            out=folder,
            jobs=1,
            report=False,
        )
        results = run(experiment, progress=False).table
    return {label: rows["cost"] for label, rows in results.groupby("method")}


def cases():
    """Return, for each revision, what computes the numbers of each of its cases."""
    learners = [name for name in listed_learners() if name not in OPTIONAL]
    registered = entry_points(group="sas_openml.selectors")
    methods = sorted({one.name for one in registered if one.value.startswith("sas_openml.")})
    found = {"learners": {}, "methods": {}}
    for task, has_classes in (("numbers", False), ("classes", True)):
        for name in learners:
            found["learners"][f"{name} for {task}"] = partial(of_learner, name, has_classes)
        for name in methods:
            found["methods"][f"{name} for {task}"] = partial(of_method, name, has_classes)
    for protocol in ("crossfit", "holdout"):
        found["learners"][protocol] = partial(of_learner, "splines", False, protocol=protocol)
    for loss in ("squared", "pinball:0.9"):
        found["learners"][loss] = partial(of_learner, "splines", False, loss=loss)
    found["learners"]["free text"] = partial(of_learner, "lasso", False, has_text=True)
    found["learners"]["a tuned run"] = partial(of_run, "learners")
    found["methods"]["a tuned run"] = partial(of_run, "methods")
    found["methods"]["a price limit"] = partial(of_method, "ridge", False, max_price=1.3e-5)
    found["methods"]["the vote loss"] = partial(of_method, "sas", False, loss="vote", steps=10)
    found["methods"]["a schedule"] = of_schedule
    return found


def computed(case):
    """Return a case's numbers as JSON holds them."""
    return {
        part: [float(f"{value:.7g}") for value in np.ravel(values)]
        for part, values in case().items()
    }


@cache
def arithmetic():
    """Return all that decides how this machine rounds: its libraries, processor and kernels."""
    import torch

    listing = Path("/proc/cpuinfo")
    models = re.findall(r"model name\s*: (.*)", listing.read_text()) if listing.exists() else []
    square = np.random.default_rng(0).normal(size=(64, 64)).astype(np.float32)
    tensor = torch.from_numpy(square)
    sums = np.tanh(square @ square / 8).tobytes() + (tensor @ tensor).sigmoid().numpy().tobytes()
    return {
        "versions": {library: version(library) for library in LIBRARIES.split()},
        "processor": models[0] if models else platform.machine(),
        "kernels": hashlib.sha256(sums).hexdigest()[:16],
    }


def agree(now, then, exactly):
    """Say whether two sets of a case's numbers are the same, `exactly` or but for rounding.

    Other rounding moves every number a little. It may also tip a tie between two neighbours or
    splits, which moves a few numbers far. A change of ours moves most of them.
    """
    if {part: len(now[part]) for part in now} != {part: len(then[part]) for part in then}:
        return False
    tolerance = 2e-6 if exactly else 2e-3
    least_share = 1 if exactly else 0.75
    for part in then:
        typical = np.median(np.abs(then[part]))
        is_close = np.isclose(now[part], then[part], rtol=tolerance, atol=tolerance * typical)
        if is_close.mean() < least_share:
            return False
    return True


def amplifies_rounding(name):
    """These grow random trees on a network's outputs, where one last bit changes every score."""
    return name.startswith(("sas_plus ", "sas_fast "))


def record(has_same_code):
    before = json.loads(RECORD.read_text("utf-8"))
    exactly = before["arithmetic"] == arithmetic()
    recorded = {"arithmetic": arithmetic(), "revisions": REVISIONS}
    stale = []
    for kind, of_kind in cases().items():
        is_raised = REVISIONS[kind] > before["revisions"][kind]
        for name, case in of_kind.items():
            key = f"{kind}: {name}"
            recorded[key] = computed(case)
            if key in before and not is_raised and not agree(recorded[key], before[key], exactly):
                stale.append(key)
    if stale and (exactly or not has_same_code):
        sys.exit("\n".join(["First raise the revision in revisions.py. These changed:", *stale]))
    lines = [f"{json.dumps(key)}: {json.dumps(recorded[key])}" for key in sorted(recorded)]
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


if __name__ == "__main__":
    record(has_same_code="--same-code" in sys.argv)
