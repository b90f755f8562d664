"""Small tables whose right answer is known."""

import numpy as np
import pandas as pd

QUICK_TREE = {
    "name": "sklearn.tree.DecisionTreeRegressor",
    "label": "tree",
    "params": {"max_depth": 4},
}
REVIEW_WORDS = "room view staff price bed street lunch night train park".split()  # noqa: SIM905


def curved_table(n_rows=150, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"a": rng.normal(size=n_rows), "b": rng.normal(size=n_rows)})
    frame["kind"] = rng.choice(["red", "green", "blue"], n_rows)
    frame["y"] = 2 * frame["a"] + frame["b"] ** 2 + rng.normal(scale=0.3, size=n_rows)
    return frame


def planted_predictions(n_rows=600, seed=0):
    """`left` is all but exact where x is negative and `right` elsewhere; `fair` is so-so."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1, 1, n_rows)
    target = rng.uniform(5, 10, n_rows)
    miss = rng.normal(size=(3, n_rows))
    return pd.DataFrame(
        {
            "x": x,
            "noise": rng.normal(size=n_rows),
            "target": target,
            "split": np.where(np.arange(n_rows) % 4, "train", "test"),
            "prediction_left": target + miss[0] * np.where(x < 0, 0.02, 3),
            "prediction_right": target + miss[1] * np.where(x < 0, 3, 0.02),
            "prediction_fair": target + miss[2],
        }
    )


def classified(n_rows, seed=0):
    """Features, three classes, and five classifiers that each know them best in one region."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 4))
    y = rng.integers(3, size=n_rows)
    skill = np.column_stack([3 * (X[:, 0] > 0), 3 * (X[:, 0] < 0), *(X[:, 1:] > 0).T])
    odds = np.exp(skill[:, :, None] * np.eye(3)[y][:, None] + rng.normal(size=(n_rows, 5, 3)))
    return X, y, odds / odds.sum(axis=2, keepdims=True)


def reviews(n_rows=160, seed=0):
    random = np.random.default_rng(seed)
    is_good = random.random(n_rows) < 0.5
    texts = [
        " ".join(
            random.permutation([*random.choice(REVIEW_WORDS, 7), "lovely" if good else "grubby"])
        )
        for good in is_good
    ]
    return pd.DataFrame(
        {
            "x": random.random(n_rows),
            "review": texts,
            "y": 10.5 * is_good + random.random(n_rows) / 10,
        }
    )
