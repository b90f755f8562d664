"""One row for each dataset and each learner or method, with its test on that dataset's rows."""

from itertools import product

import numpy as np
import pandas as pd

from sas_openml._analysis.comparison import holm
from sas_openml._analysis.question import GROUPS, VARIANT
from sas_openml._analysis.study import Study
from sas_openml._core.arrays import Floats
from sas_openml._core.kinds import Kind
from sas_openml._core.scores import SINGLE_BEST, cost_of, improvement, per_dataset

Pairs = list[tuple[str, str]]
_KEY = ["dataset", "method"]
_TEST = ["low", "high", "p_value"]
_OF_THE_ROWS = [
    *("rmse", "r2", "accuracy", "log_loss", "auc", "solved"),
    *("selection_accuracy", "price", "serve_microseconds"),
]


def score_table(study: Study) -> pd.DataFrame:
    """`per_dataset` and the control, against the study's baseline. Each group is sorted by cost.

    `score` is in the measure's own units. `spread` is its standard deviation over seeds or, with
    one seed, over folds. `price` and `serve_microseconds` are for one row.
    """
    results, baseline = with_serving_time(study.results), study.question.baseline
    parts = ["seed"] if study.spread_over == "seeds" else ["repeat", "fold"]
    means = pooled(results, _KEY, _OF_THE_ROWS)
    means["spread"] = _as_scores(pooled(results, _KEY + parts, ["cost"]), study).groupby(_KEY).std()
    means["fit_seconds"] = results.groupby(_KEY)["fit_seconds"].mean()
    scores = per_dataset(results).set_index(_KEY).join(means)
    scores["score"] = _as_scores(scores, study)
    scores.loc[scores["failed"] > 0, [*_OF_THE_ROWS, "spread"]] = np.nan
    scores = scores.reset_index()
    scores["group"] = scores["kind"].mask(scores["method"].isin(study.question.variants), VARIANT)
    scores["improvement"] = over_baseline(scores, scores, baseline)

    tests = pd.concat(
        row_tests(study, scores, pairs_with(baseline, scores, group))
        for group in (Kind.SELECTOR, Kind.COMBINER, VARIANT)
    )
    scores = scores.merge(tests.drop(columns=["against", "is_better"]), "left", _KEY)
    control = study.gains[(study.gains["kind"] == Kind.CONTROL) & (baseline == SINGLE_BEST)]
    scores = pd.concat([scores, control.assign(group=Kind.CONTROL, failed=0, units=0)])
    order = scores.reset_index(drop=True).assign(
        dataset=scores["dataset"].factorize()[0], group=list(map(GROUPS.index, scores["group"]))
    )
    return scores.iloc[order.sort_values(["dataset", "group", "cost"]).index].reset_index(drop=True)


def pairs_with(other: str, scores: pd.DataFrame, group: str) -> Pairs:
    """One family of tests: each method of a group against `other`."""
    methods = scores.loc[scores["group"] == group, "method"].unique()
    return [(method, other) for method in methods if method != other]


def row_tests(study: Study, scores: pd.DataFrame, pairs: Pairs) -> pd.DataFrame:
    """Test each pair on each finished dataset, corrected there as one family."""
    stored = {(row.dataset, row.method): row for row in study.gains.itertuples()}
    costs = scores.set_index(_KEY)["cost"].dropna().to_dict()
    rows = []
    for dataset, (method, other) in product(scores["dataset"].unique(), pairs):
        if (dataset, method) not in costs or (dataset, other) not in costs:
            continue
        gain = stored.get((dataset, method)) if other == SINGLE_BEST else None
        if gain is None and (found := study.datasets[dataset].row_costs):
            gain = found[1].gain(*found[0][[method, other]].to_numpy().T)
        if gain is not None:
            is_better = costs[dataset, method] < costs[dataset, other]
            rows.append((dataset, method, other, is_better, gain.low, gain.high, gain.p_value))
    tests = pd.DataFrame(rows, columns=[*_KEY, "against", "is_better", *_TEST])
    tests = tests.astype(dict.fromkeys(_TEST, float) | {"is_better": bool})
    return tests.assign(p_holm=tests.groupby("dataset")["p_value"].transform(holm))


def with_serving_time(results: pd.DataFrame) -> pd.DataFrame:
    return results.assign(serve_microseconds=1e6 * results["serve_seconds"] / results["n_test"])


def over_baseline(rows: pd.DataFrame, scores: pd.DataFrame, baseline: str) -> Floats:
    return improvement(rows["cost"], cost_of(baseline, scores, rows), rows["improvement_unit"])


def pooled(table: pd.DataFrame, keys: list[str], columns: list[str]) -> pd.DataFrame:
    """Means over folds, each weighed by its test rows. A gap in one leaves the mean unknown."""
    sums = table[columns].mul(table["n_test"], axis=0).assign(n_test=table["n_test"])
    sums = sums.groupby([table[key] for key in keys], sort=False).sum(skipna=False)
    return sums[columns].div(sums["n_test"], axis=0)


def by_dataset(scores: pd.DataFrame, column: str) -> pd.DataFrame:
    """Datasets x methods, both in the order of `scores`."""
    wide = scores.pivot(index="dataset", columns="method", values=column)
    datasets = pd.Index(scores["dataset"].unique(), name="dataset")
    return wide.reindex(index=datasets, columns=scores["method"].unique())


def _as_scores(rows: pd.DataFrame, study: Study) -> pd.Series:
    scales = {name: dataset.record.scale for name, dataset in study.datasets.items()}
    scores = [scales[key[0]].score(cost) for key, cost in rows["cost"].items()]
    return pd.Series(scores, rows.index, dtype=float)
