"""How often does a run claim a gain where there is none?

    python benchmarks/false_discoveries.py [RUNS] > benchmarks/results/false_discoveries.txt

Three learners have errors of one distribution, drawn apart from the features, so no selector can
gain. Features and errors hang together between rows in the same way. The splits, the selectors and
the test are a run's own. A run claims a gain if either of its two selectors does.
"""

import sys
from collections import defaultdict
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from sas_openml._analysis import ALPHA, gains_of
from sas_openml._core.identical import identical_rows
from sas_openml._core.splits import Splitter
from sas_openml.selectors import get_selector

ROWS, FEATURES, LEARNERS, FOLDS = 600, 4, 3, 10
SHAPE = (ROWS, FEATURES + LEARNERS)

Table = tuple[np.ndarray, dict[str, np.ndarray]]
"""Features and then errors, and the `groups` or `times` that a user would name."""


def independent(rng: np.random.Generator) -> Table:
    return rng.normal(size=SHAPE), {}


def heavy_tailed(rng: np.random.Generator) -> Table:
    return rng.standard_t(2, size=SHAPE), {}


def tripled(rng: np.random.Generator) -> Table:
    return rng.normal(size=SHAPE)[np.arange(ROWS) // 3], {}


def grouped(rng: np.random.Generator) -> Table:
    """Thirty groups of uneven size."""
    groups = rng.choice(30, ROWS, p=rng.dirichlet(np.full(30, 2)))
    return rng.normal(size=SHAPE)[groups] + 0.5 * rng.normal(size=SHAPE), {"groups": groups}


def autocorrelated(memory: float) -> Callable[[np.random.Generator], Table]:
    def draw(rng: np.random.Generator) -> Table:
        series = lfilter([1], [1, -memory], rng.normal(size=(2 * ROWS, SHAPE[1])), axis=0)
        return series[ROWS:], {"times": np.arange(ROWS)}

    return draw


KINDS = {
    "independent": independent,
    "independent, heavy tails": heavy_tailed,
    "each present three times": tripled,
    "30 groups": grouped,
    "autocorrelated, 0.9": autocorrelated(0.9),
    "autocorrelated, 0.99": autocorrelated(0.99),
}


def claims(values: np.ndarray, units: dict[str, np.ndarray], seed: int) -> tuple[bool, bool]:
    """Whether a run claims a gain, and whether a plain t-test on the same rows would."""
    X, costs = values[:, :FEATURES], np.abs(values[:, FEATURES:])
    folds = Splitter(ROWS, **units).folds(FOLDS, seed)
    rows, parts = np.hstack([test for _, test in folds]), defaultdict(list)
    for train, test in folds:
        parts["single_best"].append(costs[test, costs[train].mean(axis=0).argmin()])
        for k in (3, 20):
            selector = get_selector("knn", k=k).fit(X[train], costs[train])
            parts[f"k = {k}"].append(costs[test, selector.predict(X[test])])
    found = {(label, "selector"): np.hstack(part) for label, part in parts.items()}
    labels = {name: unit[rows] for name, unit in units.items()}
    return tuple(
        any(gain["improvement"] > 0 and gain["p_holm"] < ALPHA for gain in gains)
        for gains in (gains_of(found, rows, n_folds=FOLDS, **labels), gains_of(found, rows))
    )


def rates(kind: str, runs: int) -> np.ndarray:
    found = []
    for seed in range(runs):
        values, units = KINDS[kind](np.random.default_rng(seed))
        twins = identical_rows(pd.DataFrame(values[:, :FEATURES]), values[:, FEATURES:])
        found.append(claims(values, units or ({} if twins is None else {"groups": twins}), seed))
    return np.mean(found, axis=0)


def main() -> None:
    runs = int(sys.argv[1]) if sys.argv[1:] else 400
    print(f"Of {runs} runs ({ROWS} rows, {FOLDS} folds, knn at k = 3 and 20), those that claim:")
    print(f"{'rows':26}{'our test':>10}{'plain t-test':>15}")
    for kind in KINDS:
        print("{:26}{:10.1%}{:15.1%}".format(kind, *rates(kind, runs)), flush=True)


if __name__ == "__main__":
    main()
