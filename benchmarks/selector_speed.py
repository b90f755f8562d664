"""The Siamese selectors' time and memory, against forests and against themselves.

    python benchmarks/selector_speed.py PREDICTIONS ...

First on the given predictions tables, then on generated data of the paper's size. A time is the
CPU time to fit and predict on one thread. Each generated case has a process of its own, whose peak
memory includes the data.
"""

import multiprocessing
import os
import platform
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matrices import fitted, gain, read
from sklearn.ensemble import RandomForestRegressor
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

from sas_openml._core.scenario import Rows
from sas_openml.selectors import Selector

TRAIN, TEST, FEATURES, LEARNERS = 1_872_000, 208_000, 74, 8
ASF, ASF_TABLES = "asf:PairwiseClassifier", 3
RECALL_QUERIES = 500


class Figures(NamedTuple):
    seconds: float
    gib: float
    found: float
    recall: float


def planted(n_rows: int, seed: int) -> Rows:
    """The signs of three features name the learner whose error is a tenth of the others'."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n_rows, FEATURES), dtype=np.float32)
    target = X[:, 3:8].sum(axis=1) + rng.normal(size=n_rows)
    errors = rng.normal(size=(n_rows, LEARNERS))
    errors[np.arange(n_rows), winners(X)] *= 0.1
    return Rows.from_predictions(X, target, target[:, None] + errors, np.arange(n_rows))


def winners(X: np.ndarray) -> np.ndarray:
    return (X[:, :3] > 0) @ np.array([1, 2, 4])


def recall(selector: Selector, train: np.ndarray, queries: np.ndarray) -> float:
    """Return the share of the neighbours found that an exact scan of the embedding also finds."""
    points = selector.encoder_(selector.scaler_(train)).astype(np.float64)
    probes = selector.encoder_(selector.scaler_(queries)).astype(np.float64)
    found = selector.neighbours(queries)
    scan = NearestNeighbors(algorithm="brute").fit(points)
    _, exact = scan.kneighbors(probes, found.shape[1])
    return np.mean([np.isin(ours, true).mean() for ours, true in zip(found, exact, strict=True)])


def measure(name: str, divisor: int) -> Figures:
    train, test = planted(TRAIN // divisor, 0), planted(TEST // divisor, 1)
    if name != "tree":
        fitted(name, planted(50, 2))  # No timed fit pays for an import.
    with threadpool_limits(1):
        before = time.process_time()
        if name == "tree":
            tree = RandomForestRegressor(1, random_state=0).fit(train.X, train.costs)
            choices = tree.predict(test.X).argmin(axis=1)
        else:
            selector = fitted(name, train)
            choices = selector.predict(test.X)
        seconds = time.process_time() - before
        gib = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        searches = name == "sas"
        share = recall(selector, train.X, test.X[:RECALL_QUERIES]) if searches else np.nan
    return Figures(seconds, gib, (choices == winners(test.X)).mean(), share)


def alone(name: str, divisor: int = 1) -> Figures:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, name, divisor).result()


def on_generated_data() -> None:
    print(f"\n{TRAIN:,} + {TEST:,} rows x {FEATURES} features x {LEARNERS} learners")
    forest = 10 * alone("tree").seconds
    print(f"10-tree forest, as ten times one tree: {forest:.0f} s")
    for name in ("sas", "sas_plus", "sas_fast"):
        full = alone(name)
        print(
            f"{name}: {full.seconds:.0f} s = {full.seconds / forest:.3f} x the forest, "
            f"{full.gib:.2f} GiB, planted winner on {full.found:.1%} of rows"
        )
        if name == "sas":
            print(f"  its search finds {full.recall:.1%} of the nearest rows")


def on_tables(paths: list[Path]) -> None:
    fitted("sas_plus", planted(50, 2))
    print(f"{'table':24}{'rows':>7}  {'method':24}{'seconds':>8}{'gain, %':>9}  sas_plus's time")
    for number, path in enumerate(paths):
        scenario, seconds = read(path), {}
        # asf fits a forest for every pair of learners, which takes minutes.
        for name in ["sas_plus", "rf_tuned", *[ASF] * (number < ASF_TABLES)]:
            before = time.process_time()
            choices = fitted(name, scenario.train).predict(scenario.test.X)
            seconds[name] = time.process_time() - before
            print(
                f"{path.stem:24}{len(scenario.train.X):7}  {name:24}{seconds[name]:8.1f}"
                f"{gain(scenario, choices):9.1f}  {seconds['sas_plus'] / seconds[name]:.2f} x"
            )


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    print(f"{os.cpu_count()} cores, {platform.machine()}, one thread\n")
    with threadpool_limits(1):
        on_tables(list(map(Path, sys.argv[1:])))
    on_generated_data()
