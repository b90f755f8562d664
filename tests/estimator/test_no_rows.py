"""A folder saved without rows is searched for the values that its model was fitted on."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsRegressor
from support.running import command

from sas_openml import InputError, Router, SelectorClassifier, SelectorRegressor

SMALL = {
    "catboost": {"iterations": 5},
    "strong_catboost": {"most_rounds": 5},
    "strong_lightgbm": {"most_rounds": 5},
    "tabular_network": {"width": 8, "epochs": 1, "most_steps": 5},
    "lightgbm": {"n_estimators": 5},
    "gradient_boosting": {"n_estimators": 5},
    "adaboost": {"n_estimators": 5},
    "mlp": {"hidden_layer_sizes": 4},
}
FREE_LEARNERS = [{"name": name, "params": params} for name, params in SMALL.items()]
FREE_LEARNERS += ["lasso", "sgd", "ransac", "splines"]
ROWS = 211
X = pd.DataFrame(np.random.default_rng(0).normal(size=(ROWS, 3)), columns=[*"abc"])
Y = X["a"] + X["b"] * X["c"]


class Remembering:
    def fit(self, X, y):
        self.targets = dict(zip(X[:, 0].tolist(), y.tolist(), strict=True))

    def predict(self, X):
        return X[:, 0]


def found_in(folder):
    """Count the values in it, of which a few are the columns' medians and bounds."""
    content = b"".join(path.read_bytes() for path in folder.iterdir())
    values = np.append(X, Y)
    spellings = [values.astype(kind) for kind in ("<f8", ">f8", "<f4")]
    found = [[one[at : at + 1].tobytes() in content for one in spellings] for at in range(4 * ROWS)]
    return np.any(found, axis=1).sum()


def arrays_by_row(fitted):
    """The arrays with an entry for each row, which would show rows that were rescaled too."""
    found = []

    class Search(pickle.Pickler):
        def persistent_id(self, part):
            if isinstance(part, np.ndarray) and part.dtype != bool:
                found.extend({ROWS, ROWS // 2, ROWS // 2 + 1} & set(part.shape))

    Search(io.BytesIO()).dump(fitted)
    return found


@pytest.mark.parametrize(
    ("estimator", "y"), [(SelectorRegressor, Y), (SelectorClassifier, Y > 0)], ids=["y", "classes"]
)
@pytest.mark.parametrize(
    "method",
    ["average", "stacking", "greedy_ensemble", "gbm_regression", "pairwise", "single_best"],
)
def test_no_row_is_left(estimator, y, method, tmp_path):
    portfolio = FREE_LEARNERS if method == "average" else ["lasso", "sgd"]
    model = estimator(method, portfolio, inner_folds=2, random_state=0).fit(X, y)
    model.save(tmp_path)
    loaded = estimator.load(tmp_path)
    assert found_in(tmp_path) < 0.1 * ROWS
    assert arrays_by_row(loaded) == []
    assert loaded.predict(X).tolist() == model.predict(X).tolist()


def test_the_search_finds_rows_that_are_there(tmp_path):
    learner = {"name": KNeighborsRegressor(), "scale_target": False}
    model = SelectorRegressor("average", [learner], inner_folds=2).fit(X, Y)
    model.save(tmp_path, X, Y)
    (tmp_path / "rows.parquet").unlink()
    assert found_in(tmp_path) >= ROWS and arrays_by_row(model)


@pytest.mark.parametrize(
    "learner",
    [
        *("neighbours", "gaussian_process", "extra_trees", "random_forest", "sklearn.svm.SVR"),
        *("sklearn.neighbors.KNeighborsRegressor", "sklearn.tree.DecisionTreeRegressor"),
        f"{__name__}:Remembering",
    ],
)
def test_a_learner_that_holds_rows_is_named(learner, tmp_path):
    portfolio = ["sklearn.linear_model.Ridge", learner]
    model = SelectorRegressor("average", portfolio, inner_folds=2).fit(X[:40], Y[:40])
    with pytest.raises(InputError, match=f"would remain in {learner}\\. "):
        model.save(tmp_path / "model")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "method",
    [
        *("knn", "ola", "knora_u", "meta_des", "rf_regression", "rf_tuned", "multiclass"),
        *({"name": name, "params": {"steps": 2}} for name in ("sas", "sas_plus", "sas_fast")),
        {"name": "knn", "params": {"price_weight": 1}},
    ],
)
def test_a_method_that_holds_rows_is_named(method, tmp_path):
    model = SelectorRegressor(method, ["lasso", "sgd"], inner_folds=2).fit(X[:60], Y[:60])
    name = method if isinstance(method, str) else method["name"]
    with pytest.raises(InputError, match=f"would remain in {name}\\. "):
        model.save(tmp_path)


def texts_and_labels(rows=300):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "system": random.choice([f"You advise on the {x} merger." for x in "AB"], rows),
            "user": random.choice(["ann@example.org", "Ann@example.org", "bo@example.org"], rows),
            "room": random.choice(["1.50", "12", "Basement.", "basement", "cellar"], rows),
            "x": random.normal(size=rows),
        }
    )
    return frame, frame["x"] * np.where(frame["user"] == "bo@example.org", 5, -5)


def texts_in(folder):
    content = b"".join(path.read_bytes() for path in folder.iterdir()).lower()
    return [text for text in (b"merger", b"example.org", b"basement") if text in content]


def test_no_label_is_left_and_new_rows_are_answered_alike(tmp_path):
    frame, y = texts_and_labels()
    portfolio = [FREE_LEARNERS[0], FREE_LEARNERS[4], "lasso"]
    model = SelectorRegressor("sas_mix", portfolio, inner_folds=2, random_state=0).fit(frame, y)
    model.save(tmp_path / "with", frame, y)
    model.save(tmp_path / "without")
    assert len(texts_in(tmp_path / "with")) == 3 and texts_in(tmp_path / "without") == []

    loaded = SelectorRegressor.load(tmp_path / "without")
    loaded.save(tmp_path / "again")
    respelt = frame.replace({"bo@example.org": " BO@example.org", "1.50": "1.5"})
    for one in (loaded, SelectorRegressor.load(tmp_path / "again")):
        for new in (frame, frame[:1], respelt, respelt[:5]):
            assert one.predict(new).tolist() == model.predict(new).tolist()
    with pytest.warns(UserWarning, match="unknown labels.*cy@example.org"):
        loaded.predict(frame[:1].assign(user="cy@example.org"))


@pytest.mark.parametrize("method", ["kernel_ridge", "best_per_segment"])
def test_no_label_is_left_in_a_router(method, tmp_path):
    frame, y = texts_and_labels()
    costs = tmp_path / "costs.csv"
    frame.assign(cost_a=y, cost_b=-y).to_csv(costs, index=False)
    flags = "--costs", costs, "--segment", "user", "--categorical", "user", "--method", method
    assert command("fit", *flags, "--to", tmp_path / "with") == 0
    assert command("fit", *flags, "--no-rows", "--to", tmp_path / "without") == 0
    assert texts_in(tmp_path / "with") and texts_in(tmp_path / "without") == []
    chosen = [Router.load(tmp_path / name).choose(frame).tolist() for name in ("with", "without")]
    assert chosen[0] == chosen[1] and set(chosen[0]) == {"a", "b"}
