"""What each method's gain costs, set against mixing single learners at random."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd

from sas_openml._analysis.standings.duels import datasets_needed
from sas_openml._analysis.standings.scores import over_baseline, pooled
from sas_openml._analysis.statistics.comparison import MIN_DATASETS
from sas_openml._analysis.statistics.frontier import best_mix, hull_corners, mean_hull, on_front
from sas_openml._analysis.statistics.holm import ALPHA, holm
from sas_openml._analysis.statistics.pairs import rank_biserial, wilcoxon
from sas_openml._analysis.study.merging import Study
from sas_openml._analysis.study.question import CONSTANT
from sas_openml._core.arrays import Floats
from sas_openml._core.kinds import Kind
from sas_openml._core.scores import saving

_POINT = ["price", "improvement"]


class Currency(StrEnum):
    """The values are columns of `score_table`."""

    TIME = "serve_microseconds"
    MONEY = "price"


@dataclass(frozen=True)
class Frontier:
    """Improvement against price, on one dataset or as means over several."""

    points: pd.DataFrame
    """For each learner and method: `group`, `price`, `improvement`, `on_front` and `margin`."""
    curves: pd.DataFrame
    """`price`, `improvement` and `margin` by `method` and `step`, as price weighs more and more."""
    hull: Floats
    """Price and improvement at each corner, of shape (corners, 2)."""
    corners: list[str]
    """The learner at each. Over several datasets there is none, since each has its own."""


@dataclass(frozen=True)
class Prices:
    """A `margin` is the improvement, in points, above the best mix of the same price."""

    currency: Currency
    measure: str
    """Of the points' `score`, which they have only if there is one dataset."""
    datasets: dict[str, Frontier]
    overall: Frontier
    """Its points also count the datasets on which a method is `beyond` the hull, `clearly` so,
    and `weighted_beyond` at some step. They have an `effect` and a `p_holm`."""
    is_tested: bool
    """Whether `p_holm` decides. With a few datasets, only each one's own rows are tested."""


def prices_of(study: Study, scores: pd.DataFrame, currency: Currency) -> Prices | None:
    """Return None if no dataset has a price for each of its learners."""
    if scores.loc[scores["kind"] == Kind.LEARNER, currency].isna().all():
        return None
    scores = scores[(scores["kind"] != Kind.ORACLE) & scores["improvement"].notna()]
    kept = ["dataset", "method", "kind", "group", "units", "cost", "score", "improvement"]
    scores = scores[[*kept, "fit_seconds"]].assign(price=scores[currency])
    curves = _curves(study, scores, currency)
    datasets = {
        str(name): _frontier(points.set_index("method"), curves[curves["dataset"] == name])
        for name, points in scores.groupby("dataset", sort=False)
        if (priced := points.loc[points["kind"] == Kind.LEARNER, "price"].notna()).all()
        and len(priced)
    }
    if not datasets:
        return None
    each = pd.concat({name: found.points for name, found in datasets.items()}, names=["dataset"])
    steps = pd.concat(found.curves for found in datasets.values())
    points = _means(each, ["method"], len(datasets))
    points["group"] = each.groupby("method")["group"].first()
    points["fit_seconds"] = each.groupby("method")["fit_seconds"].median()
    points["score"] = each["score"].droplevel("dataset") if len(datasets) == 1 else np.nan
    points["on_front"] = on_front(*points[_POINT].to_numpy().T)
    points["beyond"] = (each["margin"] > 0).groupby("method").sum()
    points["weighted_beyond"] = (
        (steps.groupby(["method", "dataset"])["margin"].max() > 0).groupby("method").sum()
    )
    tested = points.index[points["group"] == Kind.SELECTOR].difference(CONSTANT, sort=False)
    is_few = len(datasets) < datasets_needed(len(tested))
    margins = each["margin"].unstack()[tested]
    points["effect"] = pd.Series(
        {m: rank_biserial(margins[m].to_numpy()) for m in tested}, dtype=float
    )
    points[["p_holm", "clearly"]] = np.nan
    if is_few:
        p = pd.DataFrame(
            [_row_tests(study, n, datasets[n], tested) for n in margins.index],
            margins.index,
            tested,
        )
        points["clearly"] = ((p < ALPHA) & (margins > 0)).sum()
        if len(datasets) == 1:
            points["p_holm"] = p.iloc[0]
    if len(datasets) >= MIN_DATASETS:
        points.loc[tested, "p_holm"] = holm([wilcoxon(margins[m].to_numpy()) for m in tested])
    overall = Frontier(
        points,
        _means(steps, ["method", "step"], len(datasets)).reset_index(),
        mean_hull([found.hull for found in datasets.values()]),
        [],
    )
    return Prices(
        currency,
        study.datasets[next(iter(datasets))].record.measure,
        datasets,
        overall,
        not is_few or len(datasets) == 1,
    )


def _frontier(points: pd.DataFrame, curves: pd.DataFrame) -> Frontier:
    points = points[points["price"].notna()]
    price, gain = points["price"].to_numpy(), points["improvement"].to_numpy()
    learners = np.flatnonzero(points["kind"] == Kind.LEARNER)
    corners = learners[hull_corners(price[learners], gain[learners])]

    def margin(rows: pd.DataFrame) -> Floats:
        mixed = np.interp(rows["price"], price[corners], gain[corners])
        return saving(100 - rows["improvement"].to_numpy(), 100 - mixed)

    return Frontier(
        points.assign(on_front=on_front(price, gain), margin=margin),
        curves.assign(margin=margin),
        np.column_stack([price, gain])[corners],
        list(points.index[corners]),
    )


def _curves(study: Study, scores: pd.DataFrame, currency: Currency) -> pd.DataFrame:
    """Each fold has weights of its own, so they are pooled by their place in order."""
    unit = ["dataset", "method", "repeat", "fold", "seed"]
    curves = study.price_curves.merge(study.results[[*unit, "n_test"]]).sort_values("weight")
    curves["step"] = curves.groupby(unit).cumcount()
    if currency is Currency.TIME:
        curves["price"] = 1e6 * curves["serve_seconds"] / curves["n_test"]
    keys = ["dataset", "method", "step"]
    steps = pooled(curves, keys, ["cost", "price"])
    steps = steps.assign(units=curves.groupby(keys).size()).dropna().sort_index().reset_index()
    steps = steps.merge(scores[["dataset", "method", "units"]])  # only steps that every fold has
    return steps.assign(improvement=over_baseline(steps, scores, study.question.baseline))


def _means(rows: pd.DataFrame, keys: list[str], n_datasets: int) -> pd.DataFrame:
    """Only of what every dataset has, so that all means are over the same datasets."""
    groups = rows.groupby(keys, sort=False)
    return groups[[*_POINT, "margin"]].mean()[groups.size() == n_datasets]


def _row_tests(study: Study, dataset: str, frontier: Frontier, methods: pd.Index) -> Floats:
    """Each method against the mix of learners that has its price."""
    if (found := study.row_costs(dataset)) is None:
        return np.full(len(methods), np.nan)
    corners = found.costs[frontier.corners].to_numpy()
    mixes = (
        corners @ best_mix(frontier.hull[:, 0], p) for p in frontier.points.loc[methods, "price"]
    )
    gains = (
        found.dependence.gain(found.costs[m].to_numpy(), mix)
        for m, mix in zip(methods, mixes, strict=True)
    )
    return holm([gain.p_value for gain in gains])
