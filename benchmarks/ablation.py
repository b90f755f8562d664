"""What each part of sas_plus earns, on predictions tables.

    python benchmarks/ablation.py FOLDER/*/*.parquet > benchmarks/results/ablation.csv

It prints each variant's gain over the single best, in percent, for each table. Variants of the
vote share one fit, and are weighed anew on the same held-out rows.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
from matrices import fitted, gain, read
from threadpoolctl import threadpool_limits

from sas_openml._core.scenario import Scenario
from sas_openml.selectors._plus.selector import SiamesePlusSelector
from sas_openml.selectors._plus.voting import mixing_weights

Variants = Iterator[tuple[str, np.ndarray]]

# Votes 0 to 8 are the observed, adjusted and denoised ballots of each neighbourhood in turn:
# the embedding, the features' leaves, the head's leaves. The last is the single best.
VOTES = {
    "sas_plus": [0, 1, 2, 3, 4, 5, 6, 7, 8, 9],
    "no embedding neighbours": [3, 4, 5, 6, 7, 8, 9],
    "no leaf neighbours": [0, 1, 2, 9],
    "no denoised costs": [0, 1, 3, 4, 6, 7, 9],
    "observed costs only": [0, 3, 6, 9],
}
FITS = {
    "head loss alone": {"siamese_weight": 0},
    "Siamese loss alone": {"head_weight": 0},
    "no second cycle": {"second_cycle": 0},
    "no waves": {"waves": 0},
}


def by_vote(scenario: Scenario, subsets: dict[str, list[int]], **params: object) -> Variants:
    spied = "sas_openml.selectors._plus.selector.mixing_weights"
    with mock.patch(spied, wraps=mixing_weights) as spy:
        selector = fitted("sas_plus", scenario.train, **params)
    held_out, regrets = spy.call_args.args
    votes = selector._votes(scenario.test.X)
    for name, kept in subsets.items():
        yield name, np.tensordot(mixing_weights(held_out[kept], regrets), votes[kept], 1).argmin(1)
    if not params:
        yield "equal weights", votes.mean(axis=0).argmin(axis=1)
        yield "rf_tuned on denoised costs", denoised_forest(scenario, selector)


def denoised_forest(scenario: Scenario, selector: SiamesePlusSelector) -> np.ndarray:
    rows = np.arange(len(scenario.train.X))
    costs = selector.outcomes_.read(rows, selector.head_, selector.head_)[-1]
    return fitted("rf_tuned", replace(scenario.train, costs=costs)).predict(scenario.test.X)


def variants(scenario: Scenario) -> Variants:
    yield from by_vote(scenario, VOTES)
    yield "rf_tuned", fitted("rf_tuned", scenario.train).predict(scenario.test.X)
    for name, params in FITS.items():
        subsets = {name: VOTES["sas_plus"]}
        if "siamese_weight" in params:
            subsets[f"{name} and no leaf neighbours"] = VOTES["no leaf neighbours"]
        yield from by_vote(scenario, subsets, **params)


def main() -> None:
    print("folder,dataset,variant,improvement")
    for path in map(Path, sys.argv[1:]):
        scenario = read(path)
        for name, choices in variants(scenario):
            print(
                f"{path.parent.name},{path.stem},{name},{gain(scenario, choices):.2f}", flush=True
            )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
