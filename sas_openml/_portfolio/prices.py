"""Estimate the CPU time that a fitted model takes for one row of a batch, from its size alone.

Methods choose by these prices, so no clock may enter them. The constants are seconds on one core.
They, and the bare factors here and in each model's `row_seconds`, were set to match measured times,
and `benchmarks/portfolio/prices.py` shows how close the estimates come on other tables.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from sas_openml._core.lightgbm_leaves import leaf_counts

MULTIPLY = 0.04e-9
"""One multiplication and addition within a product of matrices."""
CELL = 1e-9
"""One step of NumPy's on one number."""
_CURVE = 4e-9
"""A kernel's value, with its root and its exponential."""
_TREE_LEVEL = 5e-9
"""One step down a tree of scikit-learn's."""
_BOOSTED_LEVEL = 10e-9
"""One step down a tree of LightGBM's."""
_SYMMETRIC_LEVEL = 0.11e-9
"""CatBoost's trees ask one question on each level, of many rows at once."""
_DISTANCE = 1.5e-9
"""Comparing one distance with the nearest so far."""
_VOTER = 100e-9
"""Sorting and weighing one neighbour."""
_CALL = 30e-9
"""A row's share of a call to scikit-learn, in a batch of a thousand."""


def of_trees(trees: Iterable[Any]) -> float:
    """Price scikit-learn's `tree_` objects by the levels that a training row passes."""
    total = 0.0
    for tree in trees:
        # Each row is counted once in every node on its path, and the root holds all rows.
        levels = tree.n_node_samples.sum() / tree.n_node_samples[0]
        n_outputs = tree.value[0].size
        total += _TREE_LEVEL * levels + CELL * n_outputs
    return total


def of_boosted_trees(leaves: Iterable[int]) -> float:
    """Price trees that have so many leaves each, as if they were balanced."""
    levels = np.log2(np.array(list(leaves)) + 1)
    return float(_BOOSTED_LEVEL * levels.sum())


def of_lightgbm(booster: Any) -> float:
    """Price a booster by its trees' leaves."""
    return of_boosted_trees(leaf_counts(booster))


def of_xgboost(booster: Any) -> float:
    """Price a booster by its trees' leaves, which its dump lists."""
    # It walks many rows down a tree at once, in a sixth of LightGBM's time, after a slow start.
    leaves = (tree.count("leaf=") for tree in booster.get_dump())
    return 3000 * CELL + of_boosted_trees(leaves) / 6


def of_catboost(booster: Any) -> float:
    """Price a booster by its trees' levels, and by the cells that it must read."""
    leaves = booster.get_tree_leaf_counts()
    levels = np.log2(leaves).sum()
    n_outputs = len(booster.get_leaf_values()) / leaves.sum()
    reading = 10 * CELL * len(booster.feature_names_)
    if booster.get_cat_feature_indices():  # then every cell is a Python object
        reading *= 6
    return float(_CALL + reading + _SYMMETRIC_LEVEL * levels * n_outputs)


def of_kernel(centres: Any) -> float:
    """Price a kernel's values between a row and each of the `centres`."""
    n_centres, n_columns = centres.shape
    return float(n_centres * (_CURVE + MULTIPLY * n_columns))


def of_neighbours(index: Any, n_voters: int) -> float:
    """Price a search in scikit-learn's `index`, and a vote of so many rows."""
    one_distance = _DISTANCE + MULTIPLY * index.n_features_in_
    searching = index.n_samples_fit_ * one_distance
    return float(_CALL + searching + _VOTER * n_voters)


def of_layers(weights: Iterable[Any]) -> float:
    """Price a network by its arrays of weights. Each output of a matrix is bent by a curve."""
    matrices = [matrix for matrix in weights if matrix.ndim == 2]
    return float(sum(MULTIPLY * one.size + 3 * CELL * one.shape[1] for one in matrices))


def of_estimator(model: Any) -> float:
    """Price any fitted estimator: by its kind if that is known, and else by what it holds.

    A library's estimator does not state a price, so this walks through everything within it. A
    plain array counts as one product for each of its numbers.
    """
    total = 0.0
    waiting = [model]
    seen = set()
    while waiting:
        part = waiting.pop()
        if id(part) in seen:
            continue
        seen.add(id(part))
        if isinstance(part, np.ndarray) and part.dtype != object:
            total += MULTIPLY * part.size
        elif isinstance(part, np.ndarray):
            waiting += part.flat
        elif isinstance(part, list | tuple):
            waiting += part
        elif isinstance(part, dict):
            waiting += part.values()
        elif any(hasattr(type(part), verb) for verb in ("fit", "predict", "forward")):
            held = getattr(part, "__dict__", {})
            known = _of_known_kind(part, held)
            total += _CALL + (known or 0)
            if known is None:
                waiting += held.values()
    return total


def _of_known_kind(model: Any, held: dict[str, Any]) -> float | None:
    """Return the price of a familiar kind of model, or None for any other.

    The kind shows in the attributes that a fit leaves, which subclasses and look-alikes share.
    """
    libraries = {owner.__module__.partition(".")[0] for owner in type(model).__mro__}
    if "catboost" in libraries:
        return of_catboost(model) if model.is_fitted() else 0
    if "lightgbm" in libraries and hasattr(model, "model_to_string"):
        return of_lightgbm(model)
    if "xgboost" in libraries and hasattr(model, "get_dump"):
        return of_xgboost(model)
    if "torch" in libraries:
        return of_layers(weights.detach().cpu().numpy() for weights in model.parameters())
    if hasattr(held.get("tree_"), "n_node_samples"):
        return of_trees([model.tree_])
    if "sklearn" in libraries and hasattr(model, "get_n_leaf_nodes"):
        # One tree of histogram gradient boosting.
        return of_boosted_trees([model.get_n_leaf_nodes()]) / 3
    if "train_score_" in held and isinstance(held.get("estimators_"), np.ndarray):
        # Gradient boosting walks all its trees in one compiled loop.
        return of_trees(one.tree_ for one in model.estimators_.flat) / 3
    if "n_samples_fit_" in held:
        return of_neighbours(model, held.get("n_neighbors") or 5)
    if "coefs_" in held:
        return of_layers(model.coefs_)
    if "support_vectors_" in held:
        return 5 * of_kernel(model.support_vectors_)  # libsvm takes one pair at a time
    for name in ("X_train_", "X_fit_"):  # of a Gaussian process, and of a kernel ridge
        if name in held and np.ndim(held[name]) == 2:
            effort = 0.3 if held.get("kernel") == "linear" else 2
            return of_kernel(held[name]) * effort
    return None
