"""What each method's gain costs, set against random mixes of what does not look at the row."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd

from sas_openml._analysis.comparison import holm, wilcoxon
from sas_openml._analysis.question import CONSTANT
from sas_openml._analysis.scores import by_dataset, over_baseline, pooled, with_serving_time
from sas_openml._analysis.study import Study
from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.kinds import Kind
from sas_openml._core.scores import SINGLE_BEST_ALL_ROWS, saving

_POINT = ["price", "improvement"]


class Currency(StrEnum):
    """The values are columns of `score_table`."""

    TIME = "serve_microseconds"
    MONEY = "price"

    @property
    def file_name(self) -> str:
        return "price" if self is Currency.TIME else "price_in_money"


@dataclass(frozen=True)
class Frontier:
    """Improvement against price, on one dataset or as means over several."""

    currency: Currency
    unit: str
    n_datasets: int
    points: pd.DataFrame
    """For each learner and method: `group`, `price`, `improvement`, `on_front`, and `margin`, its
    height above the hull. A selector's margin has a `p_holm`, and the `effect` that it tests."""
    curves: pd.DataFrame
    """`price` and `improvement` by `method` and `step`, as price weighs more and more."""
    hull: Floats
    """Price and improvement of the best random mixes of the learners, the refitted single best and
    the points of `fixed_mix`'s curve, of shape (corners, 2)."""


def frontier_of(study: Study, scores: pd.DataFrame, currency: Currency) -> Frontier | None:
    """On those datasets of `scores` whose learners all have a price, if there are any."""
    scores = scores[~scores["kind"].isin([Kind.ORACLE, Kind.CONTROL])].dropna(subset="improvement")
    scores = scores.assign(price=scores[currency])
    steps = curves_of(study, scores, currency)
    is_learner = scores["kind"] == Kind.LEARNER
    is_priced = scores["price"].notna()[is_learner].groupby(scores["dataset"]).all()
    mixes = steps[steps["method"].isin(scores.loc[scores["kind"] == Kind.COMBINER, "method"])]
    fixed = pd.concat([scores[is_learner | (scores["method"] == SINGLE_BEST_ALL_ROWS)], mixes])
    corners = {
        name: own.iloc[hull_corners(*own[_POINT].to_numpy(float).T)].set_index("method")
        for name, own in fixed.dropna(subset=_POINT).groupby("dataset", sort=False)
        if is_priced.get(name)
    }
    if not (n := len(corners)):
        return None
    scores = scores[scores["dataset"].isin(corners)].dropna(subset="price")
    points = _means(scores, ["method"], n).assign(group=scores.groupby("method")["group"].first())
    prices, gains = _best_mixes([hull[_POINT].to_numpy() for hull in corners.values()])

    # Each dataset's share of the margin, so that what is tested is what is drawn.
    mixed = np.array([np.interp(points["price"], prices, own) for own in gains.T])
    own = by_dataset(scores, "improvement").loc[list(corners), points.index]
    margins = pd.DataFrame(saving(mixed, own.to_numpy()), columns=points.index)
    chooses = (points["group"] == Kind.SELECTOR) | (points.index == "sas_mix")
    tested = points.index[chooses].difference(CONSTANT)
    tests = [wilcoxon(margins[method].to_numpy()) for method in tested]
    p_values = [test["p_value"] for test in tests]
    if n == 1 and (found := study.datasets[name := scores["dataset"].iloc[0]].row_costs):
        costs, test = found
        learners = costs[corners[name].index].to_numpy()
        # A point of a curve keeps no rows: its method's stand in, moved to that point's mean.
        learners = learners + (corners[name]["cost"].to_numpy() - learners.mean(axis=0))
        for place, (method, price) in enumerate(points.loc[tested, "price"].items()):
            shares = shares_at(price, prices)
            p_values[place] = test.gain(costs[method].to_numpy(), learners @ shares).p_value
    points = points.assign(
        on_front=_on_front(*points[_POINT].to_numpy().T),
        margin=margins.mean(),
        effect=pd.Series([test["effect"] for test in tests], tested, float),
        p_holm=pd.Series(holm(p_values), tested),
    )
    curves = _means(steps[steps["dataset"].isin(corners)], ["method", "step"], n).reset_index()
    hull = np.column_stack([prices, gains.mean(axis=1)])
    return Frontier(currency, scores["improvement_unit"].iloc[0], n, points, curves, hull)


def _on_front(price: Floats, gain: Floats) -> list[bool]:
    """Mark the Pareto front: each point that no other beats on one side and equals on the other."""
    is_no_worse = (price <= price[:, None]) & (gain >= gain[:, None])
    differs = (price != price[:, None]) | (gain != gain[:, None])
    return list(~np.any(is_no_worse & differs, axis=1))


def hull_corners(price: Floats, gain: Floats) -> Ints:
    """The points worth mixing at random, cheapest first. Their mixes lie on the lines between."""
    from scipy.optimize import isotonic_regression

    front = np.flatnonzero(_on_front(price, gain))
    front = front[np.unique(price[front], return_index=True)[1]]
    if len(widths := np.diff(price[front])):  # along the hull, the slope only falls
        slopes = np.diff(gain[front]) / widths
        front = front[isotonic_regression(slopes, weights=widths, increasing=False).blocks]
    return front


def shares_at(price: float, corner_prices: Floats) -> Floats:
    """Return the share of the rows that each corner of a hull gets, for this mean price."""
    return np.array([np.interp(price, corner_prices, own) for own in np.eye(len(corner_prices))])


def _best_mixes(hulls: list[Floats]) -> tuple[Floats, Floats]:
    """Spend on whichever dataset gains most for it, starting from the cheapest learners.

    Returns the mean price at each corner, and the gains there, of shape (corners, datasets).
    """
    steps = np.vstack([np.diff(hull, axis=0) for hull in hulls])
    owners = np.eye(len(hulls)).repeat([len(hull) - 1 for hull in hulls], axis=0)
    steepest_first = np.argsort(-steps[:, 1] / steps[:, 0], kind="stable")
    start = np.array([hull[0] for hull in hulls])
    prices = np.append(start[:, 0].sum(), steps[steepest_first, 0]).cumsum() / len(hulls)
    return prices, np.vstack([start[:, 1], (owners * steps[:, 1:])[steepest_first]]).cumsum(axis=0)


def curves_of(study: Study, scores: pd.DataFrame, currency: Currency) -> pd.DataFrame:
    """Each fold has weights of its own, so they are pooled by their place in order."""
    unit, keys = ["dataset", "method", "repeat", "fold", "seed"], ["dataset", "method", "step"]
    curves = study.price_curves[study.price_curves["dataset"].isin(scores["dataset"])]
    curves = curves.merge(study.results[[*unit, "n_test"]]).sort_values("weight")
    curves = with_serving_time(curves).assign(step=curves.groupby(unit).cumcount())
    steps = pooled(curves.assign(price=curves[currency]), keys, ["cost", "price"])
    steps = steps.assign(units=curves.groupby(keys).size()).dropna().sort_index().reset_index()
    # Only the steps that every fold has.
    steps = steps.merge(scores[["dataset", "method", "units", "improvement_unit"]])
    return steps.assign(improvement=over_baseline(steps, scores, study.question.baseline))


def _means(rows: pd.DataFrame, keys: list[str], n_datasets: int) -> pd.DataFrame:
    """Only of what every dataset has, so that all means are over the same datasets."""
    groups = rows.groupby(keys, sort=False)
    return groups[_POINT].mean()[groups.size() == n_datasets]
