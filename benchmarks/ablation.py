"""What each part of sas_plus earns, on predictions tables.

    python benchmarks/ablation.py FOLDER/*/*.parquet > benchmarks/results/ablation.csv

It prints each variant's gain over the single best, in percent, for each table. Variants of the
vote share one fit, and are weighed anew on the same held-out rows.

The stored ablation.csv, siamese_loss.csv and logs/sas_plus_parts.csv are of an earlier sas_plus,
with a Siamese loss, votes from its embedding and denoised costs. They show why those parts went.
The scripts of the first two are at commit 923ee3c. The third made the same comparisons on ASlib's
folds (gains in percent) and inside each log's training rows (in points).
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import numpy as np
from matrices import fitted, gain, read
from threadpoolctl import threadpool_limits

from sas_openml._core.scenario import Scenario
from sas_openml.selectors._plus.voting import mixing_weights

Variants = Iterator[tuple[str, np.ndarray]]

# Votes 0 to 3 are the observed and adjusted ballots of the features' leaves, then of the head's.
# The last is the single best.
VOTES = {"sas_plus": [0, 1, 2, 3, 4], "observed costs only": [0, 2, 4]}
FITS = {"no second cycle": {"second_cycle": 0}, "no waves": {"waves": 0}}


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


def variants(scenario: Scenario) -> Variants:
    yield from by_vote(scenario, VOTES)
    yield "rf_tuned", fitted("rf_tuned", scenario.train).predict(scenario.test.X)
    for name, params in FITS.items():
        yield from by_vote(scenario, {name: VOTES["sas_plus"]}, **params)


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
