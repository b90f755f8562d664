"""Test methods against one other: on each dataset's rows, and over the datasets."""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd

from sas_openml._analysis.standings.scores import GROUPS, by_dataset
from sas_openml._analysis.statistics.comparison import MIN_DATASETS, against
from sas_openml._analysis.statistics.gain import Gain
from sas_openml._analysis.statistics.holm import ALPHA, holm
from sas_openml._analysis.statistics.pairs import t_interval
from sas_openml._analysis.study.merging import Study
from sas_openml._core.kinds import Kind
from sas_openml._core.scores import SINGLE_BEST, improvement

DUEL_COLUMNS = [
    *("against", "datasets", "mean", "mean_low", "mean_high", "sd"),
    *("median", "median_low", "median_high", "wins", "ties", "losses", "effect"),
    *("p_value", "p_holm", "clear_wins", "clear_losses"),
]


def datasets_needed(n_tests: int) -> int:
    """With fewer, a method that won everywhere would still fail Holm's correction."""
    return max(MIN_DATASETS, math.floor(math.log2(2 * max(n_tests, 1) / ALPHA)) + 1)


def row_tests(study: Study, scores: pd.DataFrame, pairs: Sequence[tuple[str, str]]) -> pd.DataFrame:
    """Each pair's paired test on each finished dataset, corrected there as one family."""
    recorded = study.gains[["dataset", "method", *Gain._fields]].to_numpy()
    stored = {(dataset, method): gain for dataset, method, *gain in recorded}
    is_scored = scores["cost"].notna()
    scored = set(zip(scores["dataset"][is_scored], scores["method"][is_scored], strict=True))
    rows = []
    for dataset, (method, other) in product(study.datasets, pairs):
        if not {(dataset, method), (dataset, other)} <= scored:
            continue
        if other == SINGLE_BEST and (dataset, method) in stored:
            rows.append((dataset, method, other, *stored[dataset, method]))
        elif found := study.row_costs(dataset):
            cost, baseline = found.costs[[method, other]].to_numpy().T
            rows.append((dataset, method, other, *found.dependence.gain(cost, baseline)))
    tests = pd.DataFrame(rows, columns=["dataset", "method", "against", *Gain._fields])
    tests = tests.astype(dict.fromkeys(Gain._fields, float))
    return tests.assign(p_holm=tests.groupby("dataset")["p_value"].transform(holm))


def with_row_tests(study: Study, scores: pd.DataFrame) -> pd.DataFrame:
    """Add each method's test against the baseline, and the control. Sort each group by cost."""
    baseline = study.question.baseline
    methods = scores[
        ~scores["kind"].isin([Kind.LEARNER, Kind.ORACLE]) & (scores["method"] != baseline)
    ]
    families = [labels.unique() for _, labels in methods.groupby("group")["method"]] or [[]]
    tests = pd.concat(
        row_tests(study, scores, [(m, baseline) for m in labels]) for labels in families
    )
    scores = scores.merge(tests.drop(columns=["against", "improvement"]), "left")
    control = study.gains[(study.gains["kind"] == Kind.CONTROL) & (baseline == SINGLE_BEST)]
    scores = pd.concat(
        [scores, control.assign(group=Kind.CONTROL, failed=0, units=0)], ignore_index=True
    )
    order = scores.assign(
        dataset=scores["dataset"].factorize()[0], group=scores["group"].map(GROUPS.index)
    )
    return scores.loc[order.sort_values(["dataset", "group", "cost"]).index].reset_index(drop=True)


def duels(study: Study, scores: pd.DataFrame, pairs: list[tuple[str, str]]) -> pd.DataFrame:
    """One family of tests, with a row for each pair that met on some dataset.

    A study of one dataset takes its interval and p from the rows. Where the datasets are too few
    for a verdict, `clear_wins` and `clear_losses` count those whose own rows show a difference.
    """
    if not pairs:
        return pd.DataFrame(columns=DUEL_COLUMNS, index=pd.Index([], name="method"))
    costs, was_run = by_dataset(scores, "cost"), by_dataset(scores, "units").notna()
    is_few = len(costs) < datasets_needed(len(pairs))
    tests = dict(iter(row_tests(study, scores, pairs * is_few).groupby(["method", "against"])))
    rows = []
    for method, other in pairs:
        if (met := costs.loc[was_run[method] & was_run[other], [method, other]]).empty:
            continue
        row = {"method": method, "against": other, **against(met, method, other, ALPHA)}
        gains = pd.Series(improvement(met[method], met[other])).dropna()
        row["sd"] = gains.std()
        if len(gains) < MIN_DATASETS:
            row["mean_low"], row["mean_high"] = t_interval(gains.to_numpy(), ALPHA)
        if (own := tests.get((method, other))) is not None:
            signs = np.sign(own.loc[own["p_holm"] < ALPHA, "improvement"].fillna(-1))
            row |= {"clear_wins": (signs > 0).sum(), "clear_losses": (signs < 0).sum()}
            if len(costs) == 1:
                row["mean_low"], row["mean_high"], row["p_value"] = own.iloc[0][
                    ["low", "high", "p_value"]
                ]
        rows.append(row)
    found = pd.DataFrame(rows, columns=["method", *DUEL_COLUMNS]).set_index("method")
    return found.astype(dict.fromkeys(DUEL_COLUMNS[1:], float)).assign(
        p_holm=holm(found["p_value"])
    )
