"""Methods side by side on predictions tables: gain, time to fit and to choose, size and price.

    python benchmarks/side_by_side.py FOLDER --methods sas_plus,stacking --seeds 3

It adds what is missing to results/side_by_side.csv, and prints a summary for the folder. Times are
CPU time on one thread. `sas_plus` brings `sas_fast`, which learns from that very fit as it would
from its own teacher, and is charged for it. The price needs a seconds.csv in the folder.
"""

import argparse
import pickle
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from matrices import collect, fitted, read
from threadpoolctl import threadpool_limits

from sas_openml._core.scenario import Rows, Scenario
from sas_openml.selectors import Combiner
from sas_openml.selectors._calls import decide
from sas_openml.selectors._plus.selector import SiamesePlusSelector

TIMED_ROWS, SHORTEST_TIMING = 1000, 0.2


def seconds_to_answer(method: object, rows: Rows) -> float:
    start, calls = time.process_time(), 0
    while (spent := time.process_time() - start) < SHORTEST_TIMING:
        decide(method, rows.X, rows.predictions)
        calls += 1
    return spent / calls


def figures(method: object, scenario: Scenario, prices: np.ndarray) -> dict[str, float]:
    test = scenario.test
    if isinstance(method, Combiner):
        costs = np.abs(method.combine(test.X, test.predictions) - test.target)
        paid = prices[getattr(method, "called_", slice(None))].sum()
    else:
        chosen = method.predict(test.X)
        costs, paid = test.costs[np.arange(len(chosen)), chosen], prices[chosen].mean()
    timed = test.take(np.arange(TIMED_ROWS) % len(test.X))
    own = seconds_to_answer(method, timed) / TIMED_ROWS
    return {
        "gain": 100 * (1 - costs.mean() / test.costs[:, scenario.single_best].mean()),
        "row_us": 1e6 * own,
        "price_us": 1e6 * (own + paid),
        "megabytes": len(pickle.dumps(method)) / 1e6,
    }


def learner_prices(folder: Path, dataset: str, learners: tuple[str, ...]) -> np.ndarray:
    if not (folder / "seconds.csv").exists():
        return np.full(len(learners), np.nan)
    seconds = pd.read_csv(folder / "seconds.csv", index_col=["dataset", "learner"])
    return seconds.row_seconds[dataset][list(learners)].to_numpy()


def main(path: Path, methods: list[str], seeds: int) -> None:
    scenario_of = cache(lambda dataset: read(path / f"{dataset}.parquet"))

    def measure(folder: str, dataset: str, fit: str, seed: int) -> Iterator[dict]:
        scenario = scenario_of(dataset)
        prices = learner_prices(path, dataset, scenario.algorithms)
        fitted(fit, scenario.train.take(np.arange(50)))  # No timed fit pays for an import.
        start = time.process_time()
        method = fitted(fit, scenario.train, random_state=seed)
        seconds = time.process_time() - start
        yield {"method": fit, "fit_seconds": seconds} | figures(method, scenario, prices)
        if fit == "sas_plus":
            start = time.process_time()
            with mock.patch.object(SiamesePlusSelector, "fit", return_value=method):
                fast = fitted("sas_fast", scenario.train, random_state=seed)
            seconds += time.process_time() - start
            yield {"method": "sas_fast", "fit_seconds": seconds} | figures(fast, scenario, prices)

    cases = [
        {"folder": path.name, "dataset": table.stem, "fit": fit, "seed": seed}
        for seed in range(seeds)
        for fit in methods
        for table in sorted(path.glob("*.parquet"))
    ]
    results = collect(Path(__file__).parent / "results/side_by_side.csv", cases, measure)
    summarise(results[results.folder == path.name])


def summarise(results: pd.DataFrame) -> None:
    table = results.groupby(["dataset", "method"]).mean(numeric_only=True).unstack()
    print(pd.concat([table.gain, table.gain.agg(["mean", "median", "min"])]).round(2).to_string())
    if "sas_fast" not in table.gain:
        return
    fast, plus = (table.xs(name, axis=1, level=1) for name in ("sas_fast", "sas_plus"))
    ratios = {
        "times faster": plus.row_us / fast.row_us,
        "microseconds": fast.row_us,
        "fit, over sas_plus's": fast.fit_seconds / plus.fit_seconds,
        "megabytes": fast.megabytes,
        "price, over stacking's": fast.price_us / table.price_us.get("stacking", np.nan),
    }
    print(pd.DataFrame(ratios).agg(["min", "median", "max"]).round(2).to_string())
    print(
        "kept:", (fast.gain.agg(["mean", "median"]) / plus.gain.agg(["mean", "median"])).to_dict()
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--methods", default="sas_plus")
    parser.add_argument("--seeds", type=int, default=1)
    given = parser.parse_args()
    with threadpool_limits(1):
        main(given.folder, given.methods.split(","), given.seeds)
