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
}
