"""What each method gains on the single best where rows come in groups, or in stretches of time.

    python benchmarks/grouped_rows.py [--seeds 5] [--groups 60] [--rows 25] [--methods knn,sas_plus]

The features tell which group a row is of, and each group favours some learner by chance. New rows
are of other groups, so there is nothing to learn unless `--signal` plants something.
"""

import argparse

import numpy as np
import pandas as pd

from sas_openml.selectors import Combiner, get_selector
from sas_openml.selectors._calls import decide

SELF_TUNING = "knn,gbm_regression,pairwise,ridge,kernel_ridge,sas_plus,sas_fast"
NEW_GROUPS = 2000


def grouped(n_groups, rows, signal, rng):
    groups = np.arange(n_groups).repeat(rows)
    X = rng.normal(size=(n_groups, 6))[groups] + 0.05 * rng.normal(size=(len(groups), 6))
    luck = rng.normal(size=(n_groups, 4))[groups] + 0.5 * rng.normal(size=(len(groups), 4))
    errors = luck * [1.0, 1.15, 1.2, 1.3]
    errors[:, :2] *= 1 - signal * (X[:, :1] * [-1, 1] > 0)
    target = rng.normal(size=len(groups))
    return X, np.abs(errors), target, target[:, None] + errors, groups


def gains(name, seed, options):
    rng = np.random.default_rng(seed)
    *arrays, groups = grouped(options.groups, options.rows, options.signal, rng)
    X, costs, target, predictions, _ = grouped(NEW_GROUPS, 1, options.signal, rng)
    single_best = costs[:, arrays[1].mean(axis=0).argmin()].mean()
    for told in options.told.split(","):
        method = get_selector(name, random_state=seed)
        known = {} if told == "nothing" else {told: groups}
        method.fit(*arrays[:2], target=arrays[2], predictions=arrays[3], **known)
        decision = decide(method, X, predictions)
        if isinstance(method, Combiner):
            cost = np.abs(decision.predictions - target).mean()
        else:
            cost = costs[decision.ran].mean()
        yield {"method": name, "told": told, "gain": 100 * (1 - cost / single_best)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", default=SELF_TUNING)
    parser.add_argument("--told", default="nothing,groups,time")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--groups", type=int, default=60)
    parser.add_argument("--rows", type=int, default=25)
    parser.add_argument("--signal", type=float, default=0.0)
    options = parser.parse_args()
    table = pd.DataFrame(
        row
        for name in options.methods.split(",")
        for seed in range(options.seeds)
        for row in gains(name, seed, options)
    )
    print(table.groupby(["method", "told"], sort=False).gain.agg(["mean", "min"]).round(1))


if __name__ == "__main__":
    main()
