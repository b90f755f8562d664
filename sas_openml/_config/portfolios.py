"""Sets of learners that go by one name."""

PORTFOLIOS: dict[str, tuple[str, ...]] = {
    "paper": (
        "lasso",
        "sgd",
        "mlp",
        "catboost",
        "random_forest",
        "adaboost",
        "ransac",
        "gradient_boosting",
        "lightgbm",
    ),
    "strong": (
        "strong_lightgbm",
        "strong_catboost",
        "tabular_network",
        "extra_trees",
        "neighbours",
        "gaussian_process",
        "splines",
    ),
}
