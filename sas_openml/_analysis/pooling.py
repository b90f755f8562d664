"""Pool a study's results into one row for each dataset and each learner or method."""

from itertools import product

import numpy as np
import pandas as pd

from sas_openml._analysis.comparison import holm
from sas_openml._analysis.question import GROUPS, RANKED, VARIANT
from sas_openml._analysis.study import Study
from sas_openml._core.arrays import Floats
from sas_openml._core.kinds import Kind
from sas_openml._core.scores import SINGLE_BEST, cost_of, improvement, per_dataset

Pairs = list[tuple[str, str]]
"""Methods, each with the method that it is tested against."""

_KEY = ["dataset", "method"]
_TEST = ["low", "high", "p_value"]
_MEANS_OVER_FOLDS = [
    "rmse",
    "r2",
    "accuracy",
    "log_loss",
    "auc",
    "solved",
    "selection_accuracy",
    "price",
    "serve_microseconds",
]


def score_table(study: Study) -> pd.DataFrame:
    """Return `per_dataset` with further measures, tests against the baseline, and the control.

    `score` is in the measure's own units. `spread` is its standard deviation over seeds or, with
    one seed, over folds. `price` and `serve_microseconds` are for one row. Within a dataset, the
    rows go by group and then by cost.
    """
    baseline = study.question.baseline
    scores = _measures(study)
    is_variant = scores["method"].isin(study.question.unranked)
    scores["group"] = scores["kind"].mask(is_variant, VARIANT)
    scores["improvement"] = over_baseline(scores, scores, baseline)

    families = [pairs_with(baseline, scores, group) for group in (*RANKED, VARIANT)]
    tests = pd.concat(row_tests(study, scores, pairs) for pairs in families)
    scores = scores.merge(tests.drop(columns=["against", "is_better"]), how="left", on=_KEY)

    # A run keeps nothing of the control but its gain over the single best.
    is_control = study.gains["kind"] == Kind.CONTROL
    control = study.gains[is_control & (baseline == SINGLE_BEST)]
    control = control.assign(group=Kind.CONTROL, failed=0, units=0)
    scores = pd.concat([scores, control], ignore_index=True)

    order = scores.assign(
        dataset=scores["dataset"].factorize()[0], group=scores["group"].map(GROUPS.index)
    )
    order = order.sort_values(["dataset", "group", "cost"])
    return scores.loc[order.index].reset_index(drop=True)


def _measures(study: Study) -> pd.DataFrame:
    """Return `per_dataset` with the score, its spread, and the means of the further measures."""
    results = with_serving_time(study.results)
    parts = ["seed"] if study.spread_over == "seeds" else ["repeat", "fold"]
    costs_by_part = pooled(results, [*_KEY, *parts], ["cost"])

    means = pooled(results, _KEY, _MEANS_OVER_FOLDS)
    means["spread"] = _as_scores(costs_by_part["cost"], study).groupby(_KEY).std()
    means["fit_seconds"] = results.groupby(_KEY)["fit_seconds"].mean()

    scores = per_dataset(results).set_index(_KEY).join(means)
    scores["score"] = _as_scores(scores["cost"], study)
    scores.loc[scores["failed"] > 0, [*_MEANS_OVER_FOLDS, "spread"]] = np.nan
    return scores.reset_index()


def _as_scores(costs: pd.Series, study: Study) -> pd.Series:
    """Turn mean costs, indexed by dataset, into the dataset's measure, such as RMSE."""
    scales = {name: dataset.record.scale for name, dataset in study.datasets.items()}
    names = costs.index.get_level_values("dataset")
    scores = [scales[name].score(cost) for name, cost in zip(names, costs, strict=True)]
    return pd.Series(scores, costs.index, dtype=float)


def pairs_with(other: str, scores: pd.DataFrame, group: str) -> Pairs:
    """Return one family of tests: each method of a group against `other`."""
    methods = scores.loc[scores["group"] == group, "method"].unique()
    return [(method, other) for method in methods if method != other]


def row_tests(study: Study, scores: pd.DataFrame, pairs: Pairs) -> pd.DataFrame:
    """Test each pair on the rows of each finished dataset, corrected there as one family."""
    recorded = {(row.dataset, row.method): row for row in study.gains.itertuples()}
    costs = scores.set_index(_KEY)["cost"].dropna().to_dict()
    rows = []
    for dataset, (method, other) in product(scores["dataset"].unique(), pairs):
        if (dataset, method) not in costs or (dataset, other) not in costs:
            continue
        if other == SINGLE_BEST and (dataset, method) in recorded:
            gain = recorded[dataset, method]  # which saves reading the rows
        else:
            judged = study.datasets[dataset].judged_rows
            if judged is None or not judged.holds([method, other]):
                continue
            gain = judged.gain(method, other)
        is_better = costs[dataset, method] < costs[dataset, other]
        rows.append((dataset, method, other, is_better, gain.low, gain.high, gain.p_value))

    tests = pd.DataFrame(rows, columns=[*_KEY, "against", "is_better", *_TEST])
    tests = tests.astype(dict.fromkeys(_TEST, float) | {"is_better": bool})  # even if it is empty
    tests["p_holm"] = tests.groupby("dataset")["p_value"].transform(holm)
    return tests


def with_serving_time(results: pd.DataFrame) -> pd.DataFrame:
    """Add `serve_microseconds`, the CPU time that it takes to answer one row."""
    return results.assign(serve_microseconds=1e6 * results["serve_seconds"] / results["n_test"])


def over_baseline(rows: pd.DataFrame, scores: pd.DataFrame, baseline: str) -> Floats:
    """Return each row's improvement on the cost that `scores` gives the baseline on its dataset."""
    baseline_costs = cost_of(baseline, scores, rows)
    return improvement(rows["cost"], baseline_costs, rows["improvement_unit"])


def pooled(table: pd.DataFrame, keys: list[str], columns: list[str]) -> pd.DataFrame:
    """Average over folds, each weighed by its test rows. A gap in one leaves the mean unknown."""
    weighted = table[columns].mul(table["n_test"], axis=0)
    weighted["n_test"] = table["n_test"]
    sums = weighted.groupby([table[key] for key in keys], sort=False).sum(skipna=False)
    return sums[columns].div(sums["n_test"], axis=0)


def by_dataset(scores: pd.DataFrame, column: str) -> pd.DataFrame:
    """Return one column as a datasets x methods table, with both in the order of `scores`."""
    wide = scores.pivot(index="dataset", columns="method", values=column)
    datasets = pd.Index(scores["dataset"].unique(), name="dataset")
    return wide.reindex(index=datasets, columns=scores["method"].unique())
