"""One row for each dataset and each learner or method."""

import numpy as np
import pandas as pd

from sas_openml._analysis.study.merging import Study
from sas_openml._core.kinds import Kind
from sas_openml._core.scores import improvement, per_dataset

VARIANT = "variant"
GROUPS = [Kind.LEARNER, Kind.SELECTOR, Kind.COMBINER, VARIANT, Kind.ORACLE, Kind.CONTROL]
"""Each group is a family of tests, and a block of a table."""
_KEY = ["dataset", "method"]
_OF_THE_ROWS = [
    *("rmse", "r2", "accuracy", "log_loss", "auc", "solved"),
    *("selection_accuracy", "price", "serve_microseconds"),
]


def score_table(study: Study) -> pd.DataFrame:
    """`per_dataset`, with the improvement over the study's baseline and all that tables show.

    `score` is in the measure's own units. `spread` is its standard deviation over seeds or, with
    one seed, over folds. `price` and `serve_microseconds` are for one row.
    """
    results = study.results.assign(
        serve_microseconds=lambda rows: 1e6 * rows["serve_seconds"] / rows["n_test"]
    )
    scores = per_dataset(results).set_index(_KEY)
    means = pooled(results, _KEY, _OF_THE_ROWS)
    is_seeded = study.spread_over == "seeds"
    parts = pooled(results, [*_KEY, *(["seed"] if is_seeded else ["repeat", "fold"])], ["cost"])
    means["spread"] = _in_units(parts["cost"], study).groupby(_KEY).std()
    means["fit_seconds"] = results.groupby(_KEY)["fit_seconds"].mean()
    scores = scores.join(means).assign(score=_in_units(scores["cost"], study))
    scores.loc[scores["failed"] > 0, [*_OF_THE_ROWS, "spread"]] = np.nan
    scores = scores.reset_index()
    scores["group"] = scores["kind"].mask(scores["method"].isin(study.question.variants), VARIANT)
    return scores.assign(improvement=over_baseline(scores, scores, study.question.baseline))


def seed_spread(study: Study, scores: pd.DataFrame) -> pd.Series:
    """The standard deviation over seeds of each method's mean improvement."""
    if study.spread_over != "seeds":
        return pd.Series(dtype=float)
    by_seed = pooled(study.results, [*_KEY, "seed"], ["cost"]).reset_index()
    by_seed = by_seed.merge(scores.loc[scores["improvement"].notna(), _KEY])
    by_seed["gain"] = over_baseline(by_seed, scores, study.question.baseline)
    by_seed["seed"] = by_seed.groupby(_KEY).cumcount()  # merged runs may start at different seeds
    return by_seed.groupby(["method", "seed"])["gain"].mean().groupby("method").std()


def over_baseline(rows: pd.DataFrame, scores: pd.DataFrame, baseline: str) -> np.ndarray:
    costs = scores[scores["method"] == baseline].set_index("dataset")["cost"]
    return improvement(rows["cost"], rows["dataset"].map(costs).astype(float))


def pooled(table: pd.DataFrame, keys: list[str], columns: list[str]) -> pd.DataFrame:
    """Means over folds, each weighed by its test rows. A gap in one leaves the mean unknown."""
    rows = table[["n_test"]].to_numpy()
    sums = pd.DataFrame(np.hstack([table[columns].to_numpy() * rows, rows]), table.index)
    sums = sums.groupby([table[key] for key in keys], sort=False).sum(skipna=False)
    with np.errstate(invalid="ignore"):
        return pd.DataFrame(sums.to_numpy()[:, :-1] / sums.to_numpy()[:, -1:], sums.index, columns)


def by_dataset(scores: pd.DataFrame, column: str) -> pd.DataFrame:
    """Datasets x methods, both in the order of `scores`."""
    wide = scores.pivot(index="dataset", columns="method", values=column)
    datasets = pd.Index(scores["dataset"].unique(), name="dataset")
    return wide.reindex(index=datasets, columns=scores["method"].unique())


def _in_units(costs: pd.Series, study: Study) -> pd.Series:
    scales = {name: dataset.record.scale for name, dataset in study.datasets.items()}
    scores = [scales[key[0]].score(cost) for key, cost in costs.items()]
    return pd.Series(scores, costs.index, dtype=float)
