"""Compute the measures by which routers of language models are compared, for any measured costs.

AIQ, the average improvement in quality, is from RouterBench (Hu et al., 2024). It is the area
under the hull of score against price, divided by the highest price.

APGR and CPT are from RouteLLM (Ong et al., 2024), and need a stronger and a weaker algorithm.
APGR, the average performance gap recovered, is the mean share of the stronger one's lead that is
gained as 0 to 100% of the calls go to it. CPT(x), the call-performance threshold, is the share
of the calls that gains x% of that lead.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from sas_openml._analysis.blind_routing import BlindTest, routed_folds
from sas_openml._analysis.comparison import ALPHA, holm
from sas_openml._analysis.frontier import Currency, curves_of
from sas_openml._analysis.hull import hull_corners, shares_at
from sas_openml._analysis.question import CONSTANT
from sas_openml._analysis.study import DatasetRuns, Study
from sas_openml._core.arrays import Floats
from sas_openml._core.errors import InputError
from sas_openml._core.kinds import Kind
from sas_openml._core.scores import saving

RANDOM_MIX = "random mix"
_MEASURES = ["aiq", "saving", "price_at_best", "best", "best_price", "apgr", "cpt_50", "cpt_80"]
_TESTS = ["saving_p", "apgr_p"]
_CALL_SHARES = np.linspace(0, 1, 101)  # of the calls, to the stronger algorithm
_TENTHS = slice(None, None, 10)  # RouteLLM takes the APGR at every tenth of the calls

Measures = dict[str, object]


def routing_table(study: Study, scores: pd.DataFrame) -> pd.DataFrame:
    """Return the table that `Findings.routing` describes."""
    rows: list[Measures] = []
    for name, own_scores in scores.dropna(subset="cost").groupby("dataset", sort=False):
        dataset = study.datasets[name]
        if dataset.record.loss is not None:  # its costs were not measured
            continue
        by_price = dict(_measures_by_price(study, dataset, own_scores))
        by_calls = dict(_measures_by_calls(dataset, own_scores))
        for method in by_price | by_calls:
            measures = by_price.get(method, {}) | by_calls.get(method, {})
            rows.append({"method": method, "dataset": name, **measures})

    table = pd.DataFrame(rows, columns=["method", "dataset", *_MEASURES, *_TESTS])
    for test in _TESTS:
        p_values = table[test].astype(float)
        table[test] = p_values.groupby(table["dataset"]).transform(holm)
    # The curve is read in hindsight, so luck alone often reaches the best score for less.
    is_luck = (table["saving"] > 0) & (table["saving_p"] >= ALPHA)
    table.loc[is_luck, ["saving", "price_at_best"]] = np.nan
    return table.set_index("method")


def _measures_by_price(
    study: Study, dataset: DatasetRuns, scores: pd.DataFrame
) -> Iterator[tuple[str, Measures]]:
    """Yield the AIQ and the saving of the random mix and of each selector, if there are prices."""
    singles = scores[scores["kind"] == Kind.LEARNER]
    if singles.empty or singles["price"].hasnans:
        return
    curves = {RANDOM_MIX: singles}
    for method, points in curves_of(study, scores, Currency.MONEY).groupby("method", sort=False):
        curves[method] = points
    highest_price = max(points["price"].max() for points in curves.values())
    best = singles.sort_values(["cost", "price"]).iloc[0]
    test = BlindTest(dataset)

    for method, points in curves.items():
        corners = hull_corners(points, -points["cost"])
        prices = corners["price"].to_numpy()
        heights = -corners["cost"].to_numpy()
        price_at_best = _first_reaching(prices, heights, -best["cost"])
        found = {
            "price_at_best": price_at_best,
            "best": best["method"],
            "best_price": best["price"],
        }
        if best["price"] > 0:
            found["saving"] = 1 - price_at_best / best["price"]
        if highest_price > 0 and dataset.record.maximize:
            # Beyond its dearest corner, the hull goes on flat.
            area = np.trapezoid([*heights, heights[-1]], [*prices, highest_price])
            found["aiq"] = area / highest_price

        if method != RANDOM_MIX and price_at_best < best["price"]:
            shares = shares_at(price_at_best, prices)
            weights = _price_weights(study, dataset.name, method)[corners["step"]]
            mix = {weight: share for weight, share in zip(weights, shares, strict=True) if share}
            cost = -heights @ shares
            found["saving_p"] = test.at_price(method, mix, cost, price_at_best, singles)
        elif method != RANDOM_MIX:
            found["saving_p"] = 1.0  # it saves nothing, yet counts in Holm's correction
        yield method, found


def _price_weights(study: Study, dataset: str, method: str) -> Floats:
    """Return the price weight at each step of a selector's curve, which all folds share."""
    curves = study.price_curves
    is_own = (curves["dataset"] == dataset) & (curves["method"] == method)
    return np.unique(curves.loc[is_own, "weight"])


def _measures_by_calls(
    dataset: DatasetRuns, scores: pd.DataFrame
) -> Iterator[tuple[str, Measures]]:
    """Yield APGR and CPT of the random mix and of each selector, if one of two algorithms leads."""
    singles = scores[scores["kind"] == Kind.LEARNER].sort_values("cost")
    if len(singles) != 2:
        return
    lead = saving(singles["cost"].min(), singles["cost"].max(), unit="")
    if lead == 0:
        return
    strong = singles["method"].iloc[0]
    yield RANDOM_MIX, _apgr_and_cpt(_CALL_SHARES) | {"best": strong}

    for method in scores.loc[scores["kind"] == Kind.SELECTOR, "method"]:
        if method in CONSTANT:
            continue
        gained = _gained_by_calls(dataset, method, strong)
        if gained[-1] > 0:
            p_value = BlindTest(dataset).in_order(method, strong)
            yield method, _apgr_and_cpt(gained / gained[-1]) | {"best": strong, "apgr_p": p_value}


def _apgr_and_cpt(recovered: Floats) -> Measures:
    """Sum up a curve that has the share of the lead that is recovered at each of `_CALL_SHARES`."""
    return {
        "apgr": float(np.trapezoid(recovered[_TENTHS], _CALL_SHARES[_TENTHS])),
        "cpt_50": _first_reaching(_CALL_SHARES, recovered, 0.5),
        "cpt_80": _first_reaching(_CALL_SHARES, recovered, 0.8),
    }


def _gained_by_calls(dataset: DatasetRuns, method: str, strong: str) -> Floats:
    """Return what is gained over the weaker algorithm, as each share of rows goes to the stronger.

    Rows go in the order of the method's scores, and those that it cannot tell apart at random.
    It is 0 throughout where the method has no scores, or the folder has lost them.
    """
    total = np.zeros_like(_CALL_SHARES)
    try:
        for fold in routed_folds(dataset, method):
            saved = fold.saved_by(strong, fold.costs)
            for expected in fold.expected_by_seed:
                total += _cumulated(saved, priorities=fold.saved_by(strong, expected))
    except InputError:
        return np.zeros_like(_CALL_SHARES)
    return total


def _cumulated(saved: Floats, priorities: Floats) -> Floats:
    """Sum what the rows save, by falling priority, up to each of `_CALL_SHARES` of the rows."""
    # Rows of equal priority are one step, and a part of the step saves that part of its sum.
    _, steps, step_sizes = np.unique(-priorities, return_inverse=True, return_counts=True)
    shares = np.append(0, step_sizes.cumsum() / len(saved))
    sums = np.append(0, np.bincount(steps, weights=saved).cumsum())
    return np.asarray(np.interp(_CALL_SHARES, shares, sums))


def presolving_helped(dataset: DatasetRuns, method: str) -> bool:
    """Tell whether a selector cost less than the algorithms that it chose would have alone.

    A schedule, or the computing of features, can solve a row before the chosen algorithm starts.
    The method's score counts that, but APGR and CPT measure only its choices.
    """
    part = dataset.part_with(method)
    paid = 0.0
    of_choices = 0.0
    for fold in part.filled_folds:
        try:
            costs = part.run.test_costs(fold)
            chosen = part.run.choices(dataset.name, fold, ["method", "choice", "cost"])
        except InputError:  # the folder has lost its store or its choices
            return False
        chosen = chosen[chosen["method"] == method]
        rows = np.arange(len(chosen)) % len(costs)  # Each seed has all test rows, in order.
        columns = pd.Index(fold.algorithms).get_indexer(chosen["choice"])
        paid += chosen["cost"].sum()
        of_choices += costs[rows, columns].sum()
    return bool(saving(paid, of_choices) > 0)


def _first_reaching(x: Floats, y: Floats, level: float) -> float:
    """Return the lowest x at which the line through the points reaches `level`, or else NaN."""
    is_reached = saving(level, y, unit="") >= 0  # y >= level, but for rounding
    if not is_reached.any():
        return np.nan
    first = int(is_reached.argmax())
    segment = slice(max(0, first - 1), first + 1)
    return float(np.interp(level, y[segment], x[segment]))
