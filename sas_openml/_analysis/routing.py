"""The measures by which routers of language models are compared, for any measured costs."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from sas_openml._analysis.blind import BlindTest
from sas_openml._analysis.comparison import ALPHA, holm
from sas_openml._analysis.price import Currency, curves_of, hull_corners, shares_at
from sas_openml._analysis.question import CONSTANT
from sas_openml._analysis.study import DatasetRuns, Study
from sas_openml._core.arrays import Floats
from sas_openml._core.errors import InputError
from sas_openml._core.kinds import Kind
from sas_openml._core.scores import saving

RANDOM_MIX = "random mix"
_MEASURES = ["aiq", "saving", "price_at_best", "best", "best_price", "apgr", "cpt_50", "cpt_80"]
_TESTS = ["saving_p", "apgr_p"]
_SHARES = np.linspace(0, 1, 101)
_Row = tuple[str, dict[str, object]]


def routing_table(study: Study, scores: pd.DataFrame) -> pd.DataFrame:
    """`Findings.routing` describes it."""
    rows: dict[tuple[str, str], dict[str, object]] = {}
    for name, own in scores.dropna(subset="cost").groupby("dataset", sort=False):
        if (dataset := study.datasets[name]).record.loss is None:
            for method, found in (*_against_price(study, dataset, own), *_of_two(dataset, own)):
                rows.setdefault((name, method), {"dataset": name, "method": method}).update(found)
    table = pd.DataFrame(rows.values(), columns=["method", "dataset", *_MEASURES, *_TESTS])
    for test in _TESTS:
        table[test] = table[test].astype(float).groupby(table["dataset"]).transform(holm)
    # The curve is read in hindsight, so luck alone often reaches the best score for less.
    is_luck = (table["saving"] > 0) & (table["saving_p"] >= ALPHA)
    table.loc[is_luck, ["saving", "price_at_best"]] = np.nan
    return table.set_index("method")


def _against_price(study: Study, dataset: DatasetRuns, scores: pd.DataFrame) -> Iterator[_Row]:
    singles = scores[scores["kind"] == Kind.LEARNER]
    if singles.empty or singles["price"].hasnans:
        return
    curves = {RANDOM_MIX: singles} | dict(
        iter(curves_of(study, scores, Currency.MONEY).groupby("method", sort=False))
    )
    highest = max(points["price"].max() for points in curves.values())
    best = singles.sort_values(["cost", "price"]).iloc[0]
    test = BlindTest(dataset)
    for method, points in curves.items():
        hull = points.iloc[hull_corners(points["price"].to_numpy(), -points["cost"].to_numpy())]
        price = hull["price"].to_numpy()
        score = -hull["cost"].to_numpy()
        needed = _first_reaching(price, score, -best["cost"])
        area = np.trapezoid([*score, score[-1]], [*price, highest])
        found = {"price_at_best": needed, "best": best["method"], "best_price": best["price"]}
        if best["price"] > 0:
            found["saving"] = 1 - needed / best["price"]
        if highest > 0 and dataset.record.maximize:
            found["aiq"] = area / highest
        if method != RANDOM_MIX:
            found["saving_p"] = 1.0
        if method != RANDOM_MIX and needed < best["price"]:
            shares = shares_at(needed, price)
            weights = _weights_of(study, dataset.name, method)[hull["step"]]
            mixed = {weight: share for weight, share in zip(weights, shares, strict=True) if share}
            found["saving_p"] = test.at_price(method, mixed, -score @ shares, needed, singles)
        yield method, found


def _weights_of(study: Study, dataset: str, method: str) -> Floats:
    """Return the price weight at each step of a selector's curve, which all folds share."""
    curves = study.price_curves
    is_own = (curves["dataset"] == dataset) & (curves["method"] == method)
    return np.unique(curves.loc[is_own, "weight"])


def _of_two(dataset: DatasetRuns, scores: pd.DataFrame) -> Iterator[_Row]:
    singles = scores[scores["kind"] == Kind.LEARNER].sort_values("cost")
    if len(singles) != 2 or not saving(singles["cost"].min(), singles["cost"].max(), ""):
        return
    strong = singles["method"].iloc[0]
    selectors = scores.loc[scores["kind"] == Kind.SELECTOR, "method"]
    gained = {RANDOM_MIX: _SHARES} | {
        method: _gained(dataset, method, strong) for method in selectors if method not in CONSTANT
    }
    for method, curve in gained.items():
        if curve[-1] > 0:
            recovered = curve / curve[-1]
            found = {f"cpt_{x}": _first_reaching(_SHARES, recovered, x / 100) for x in (50, 80)}
            found["apgr"] = float(np.trapezoid(recovered[::10], _SHARES[::10]))
            if method != RANDOM_MIX:
                found["apgr_p"] = BlindTest(dataset).in_order(method, strong)
            yield method, {"best": strong, **found}


def _gained(dataset: DatasetRuns, method: str, strong: str) -> Floats:
    """What is gained over the weaker algorithm as each share of the rows goes to the stronger.

    Rows go in the order of the method's scores, and those that it cannot tell apart at random.
    It is 0 throughout where the method has no scores, or the folder has lost them.
    """
    total = np.zeros_like(_SHARES)
    run, folds, _ = next(part for part in dataset.sources if method in part.methods)
    for fold in folds:
        to_strong = np.where(np.array(fold.algorithms) == strong, -1, 1)
        try:
            gains, by_seed = run.test_costs(fold) @ to_strong, run.scores(fold, method)
        except InputError:
            return 0 * total
        for expected in by_seed:
            _, order, counts = np.unique(
                -expected @ to_strong, return_inverse=True, return_counts=True
            )
            shares = np.append(0, counts.cumsum() / len(gains))
            total += np.interp(_SHARES, shares, np.append(0, np.bincount(order, gains).cumsum()))
    return total


def _first_reaching(x: Floats, y: Floats, level: float) -> float:
    """The lowest x at which the line through the points is at `level` or above."""
    if not (is_reached := saving(level, y, "") >= 0).any():
        return np.nan
    last_two = slice(max(0, is_reached.argmax() - 1), is_reached.argmax() + 1)
    return float(np.interp(level, y[last_two], x[last_two]))
