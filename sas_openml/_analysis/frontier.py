"""Set each method's gain against its price, and against random mixes at the same price.

A selector that calls dear algorithms can gain without choosing well. It has shown skill only by
its margin above the hull, which is the best that can be had without looking at the row.
"""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd

from sas_openml._analysis.comparison import holm, wilcoxon
from sas_openml._analysis.hull import hull_corners, joint_hull, on_pareto_front, shares_at
from sas_openml._analysis.pooling import by_dataset, over_baseline, pooled, with_serving_time
from sas_openml._analysis.question import CONSTANT, REFITTED, VARIANT, Question
from sas_openml._analysis.study import JudgedRows, Study
from sas_openml._analysis.wording import listing
from sas_openml._core.arrays import Floats
from sas_openml._core.kinds import Kind
from sas_openml._core.scores import saving

POINT = ["price", "improvement"]
"""The columns that place a method in the plane of price and gain."""
# These combiners choose for each row which learners to run, so their margin is tested too.
_CHOOSING_COMBINERS = ["sas_mix"]


class Currency(StrEnum):
    """What a price is counted in. The values are columns of `score_table`."""

    TIME = "serve_microseconds"
    MONEY = "price"

    @property
    def file_name(self) -> str:
        """The name of its table and its figure in a report."""
        return "price" if self is Currency.TIME else "price_in_money"


@dataclass(frozen=True)
class Frontier:
    """Improvement against the price of a row, on one dataset or as means over several."""

    currency: Currency
    unit: str
    """The unit of the improvements."""
    n_datasets: int
    points: pd.DataFrame
    """For each learner and method: `group`, `price`, `improvement`, `on_front`, and `margin`, its
    height above the hull. A selector's margin has a `p_holm`, and the `effect` that it tests. A
    variant is no rival, and so is never on the Pareto front."""
    curves: pd.DataFrame
    """`price` and `improvement` by `method` and `step`, as price weighs more and more."""
    hull: Floats
    """Price and improvement of the best random mixes of the learners, the refitted single best and
    the points of `fixed_mix`'s curve, of shape (corners, 2)."""
    mixed: str
    """What the hull mixes, in words: "learners", with any method that has a corner of it."""


def frontier_of(study: Study, scores: pd.DataFrame, currency: Currency) -> Frontier | None:
    """Return the frontier on those datasets of `scores` whose learners all have a price, if any."""
    scores = scores[~scores["kind"].isin([Kind.ORACLE, Kind.CONTROL])]
    scores = scores.dropna(subset="improvement")
    scores = scores.assign(price=scores[currency])
    steps = curves_of(study, scores, currency)
    corners = _corners_by_dataset(scores, steps)
    if not corners:
        return None

    datasets = list(corners)
    scores = scores[scores["dataset"].isin(datasets)].dropna(subset="price")
    steps = steps[steps["dataset"].isin(datasets)]
    hull = joint_hull([rows[POINT].to_numpy() for rows in corners.values()])
    points = _means_over(datasets, scores, ["method"])
    points["group"] = scores.groupby("method")["group"].first()
    rivals = points[points["group"] != VARIANT]
    front = rivals.index[on_pareto_front(*rivals[POINT].to_numpy().T)]
    points["on_front"] = points.index.isin(front)

    # Each dataset's share of the margin, so that what is tested is what is drawn.
    own_gains = by_dataset(scores, "improvement").loc[datasets, points.index].to_numpy()
    mixed_gains = hull.gains_at(points["price"])
    margins = pd.DataFrame(saving(mixed_gains, own_gains), columns=points.index)
    points["margin"] = margins.mean()

    chooses = (points["group"] == Kind.SELECTOR) | points.index.isin(_CHOOSING_COMBINERS)
    tested = points.index[chooses].difference(CONSTANT)
    tests = [wilcoxon(margins[method].to_numpy()) for method in tested]
    judged = study.datasets[datasets[0]].judged_rows if len(datasets) == 1 else None
    if judged is None or not judged.holds([*tested, *corners[datasets[0]].index]):
        p_values = [test["p_value"] for test in tests]
    else:
        prices = points.loc[tested, "price"]
        p_values = _p_values_on_rows(judged, prices, corners[datasets[0]], hull.prices)
    points["effect"] = pd.Series([test["effect"] for test in tests], tested, dtype=float)
    points["p_holm"] = pd.Series(holm(p_values), tested)

    return Frontier(
        currency=currency,
        unit=scores["improvement_unit"].iloc[0],
        n_datasets=len(datasets),
        points=points,
        curves=_means_over(datasets, steps, ["method", "step"]).reset_index(),
        hull=np.column_stack([hull.prices, hull.gains.mean(axis=1)]),
        mixed=_mixed_in_words(study.question, corners),
    )


def _mixed_in_words(question: Question, corners: dict[str, pd.DataFrame]) -> str:
    on_hull = {label for rows in corners.values() for label in rows.index}
    methods = [label for label in question.methods if label in on_hull]
    return listing([f"{question.noun}s", *methods])


def _corners_by_dataset(scores: pd.DataFrame, steps: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Return the corners of the hull of each dataset whose learners all have a price.

    The hull mixes all that does not look at the row: the learners, the refitted single best, and
    the fixed mixes along a combiner's curve.
    """
    is_learner = scores["kind"] == Kind.LEARNER
    learners = scores[is_learner]
    is_priced = learners["price"].notna().groupby(learners["dataset"]).all()

    singles = scores[is_learner | scores["method"].isin(REFITTED)]
    combiners = scores.loc[scores["kind"] == Kind.COMBINER, "method"]
    mixes = steps[steps["method"].isin(combiners)]
    candidates = pd.concat([singles, mixes]).dropna(subset=POINT)
    return {
        name: hull_corners(rows, rows["improvement"]).set_index("method")
        for name, rows in candidates.groupby("dataset", sort=False)
        if is_priced.get(name)
    }


def _p_values_on_rows(
    judged: JudgedRows, prices: pd.Series, corners: pd.DataFrame, corner_prices: Floats
) -> list[float]:
    """Test each method of `prices` against the best random mix at its price, on one dataset."""
    corner_costs = judged.costs[corners.index].to_numpy()
    # A point of a curve keeps no rows: its method's stand in, moved to that point's mean.
    shifts = corners["cost"].to_numpy() - corner_costs.mean(axis=0)
    corner_costs = corner_costs + shifts
    p_values = []
    for method, price in prices.items():
        costs = judged.costs[method].to_numpy()
        shares = shares_at(price, corner_prices)
        p_values.append(judged.test.p_against_mix(costs, corner_costs, shares))
    return p_values


def curves_of(study: Study, scores: pd.DataFrame, currency: Currency) -> pd.DataFrame:
    """Return `cost`, `price` and `improvement` at each `step` of the curves of `scores`' methods.

    A curve follows a method as it gives price more weight. Folds may have weights of their own,
    so their points are pooled by their place in order.
    """
    unit = ["dataset", "method", "repeat", "fold", "seed"]
    points = study.price_curves[study.price_curves["dataset"].isin(scores["dataset"])]
    points = points.merge(study.results[[*unit, "n_test"]]).sort_values("weight")
    points = with_serving_time(points)
    points["price"] = points[currency]
    points["step"] = points.groupby(unit).cumcount()

    keys = ["dataset", "method", "step"]
    steps = pooled(points, keys, ["cost", "price"])
    steps["units"] = points.groupby(keys).size()
    steps = steps.dropna().sort_index().reset_index()
    # Matching on `units` keeps only the steps that every fold and seed has.
    steps = steps.merge(scores[["dataset", "method", "units", "improvement_unit"]])
    steps["improvement"] = over_baseline(steps, scores, study.question.baseline)
    return steps


def _means_over(datasets: list[str], rows: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Average price and improvement by `keys`, but only where every dataset has a row."""
    groups = rows.groupby(keys, sort=False)
    is_everywhere = groups.size() == len(datasets)
    return groups[POINT].mean()[is_everywhere].copy()
