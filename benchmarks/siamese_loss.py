"""Where sas_plus gains from its Siamese loss: the same network with it and without it.

    python benchmarks/siamese_loss.py PREDICTIONS_FOLDER ASLIB_FOLDER

It adds what is missing to results/siamese_loss.csv, and prints mean gains over the single best.
A table's fits see some of its training rows and are scored on others, so its test rows play no
part. An ASlib scenario uses its own folds, which take the three seeds in turn.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from matrices import collect, fitted, read
from threadpoolctl import threadpool_limits

from sas_openml import Experiment
from sas_openml._core.scenario import Rows
from sas_openml._sources import load

SEEDS = range(3)
FEW_ROWS, ROWS, SCORED_ROWS = 200, 1000, 1000
SETTINGS = ("few rows", "heavy tails and no target", "added algorithm")
VARIANTS = {"with": {"siamese_weight": 0.3}, "without": {"siamese_weight": 0}}


def split(rows: Rows, setting: str, seed: int) -> tuple[Rows, Rows]:
    if setting == "heavy tails and no target":
        rows = Rows(rows.X, rows.costs**2, rows.row_ids)
    order = np.random.default_rng(seed).permutation(len(rows.X))
    size = FEW_ROWS if setting == "few rows" else ROWS
    return rows.take(order[:size]), rows.take(order[-SCORED_ROWS:])


def planted(border: str, seed: int) -> Rows:
    """Two unbiased learners. On each side of a border, one has a tenth of the other's noise."""
    rng = np.random.default_rng(seed)
    X, target = rng.normal(size=(ROWS + SCORED_ROWS, 8)), rng.normal(size=ROWS + SCORED_ROWS)
    side = (X.sum(axis=1) if border == "slanted" else X[:, 0])[:, None] > 0
    errors = rng.normal(size=(len(X), 2)) * np.where(side, [0.1, 1], [1, 0.1])
    return Rows(X, np.abs(errors), np.arange(len(X)), target, target[:, None] + errors)


def best_last(rows: Rows, best: int) -> Rows:
    order = np.argsort(np.arange(rows.costs.shape[1]) == best, stable=True)
    return replace(rows, costs=rows.costs[:, order], predictions=rows.predictions[:, order])


def choices(train: Rows, X: np.ndarray, seed: int, late: bool) -> Iterator[tuple[str, np.ndarray]]:
    """If `late`, the last algorithm is added after training."""
    seen = train
    if late:
        yield "new fit", fitted("sas_plus", train, random_state=seed).predict(X)
        seen = replace(train, costs=train.costs[:, :-1], predictions=train.predictions[:, :-1])
    for variant, params in VARIANTS.items():
        selector = fitted("sas_plus", seen, random_state=seed, **params)
        if late and variant == "with":
            yield "not added", selector.predict(X)
        if late:
            selector.add_algorithms(train.costs)
        yield variant, selector.predict(X)
        voted = train.costs[selector.neighbours(X)].mean(axis=1)
        yield f"embedding alone, {variant}", voted.argmin(axis=1)


def main(tables: Path, aslib: Path) -> None:
    table = cache(lambda name: read(tables / f"{name}.parquet").train)
    folds = cache(lambda name: next(load(Experiment(aslib=[aslib / name]))).folds)

    def measure(setting: str, dataset: str, seed: int) -> Iterator[dict]:
        if setting == "ASlib":
            own = folds(dataset)[seed :: len(SEEDS)]
            splits = [(fold.scenario.train, fold.scenario.test) for fold in own]
        elif setting == "planted noise":
            splits = [split(planted(dataset, seed), setting, seed)]
        else:
            splits = [split(table(dataset), setting, seed)]
        for train, test in splits:
            best, late = train.costs.mean(axis=0).argmin(), setting == "added algorithm"
            single_best = test.costs[:, best].mean()
            if late:
                train, test = best_last(train, best), best_last(test, best)
            for variant, chosen in choices(train, test.X, seed, late):
                cost = test.costs[np.arange(len(chosen)), chosen].mean()
                yield {"variant": variant, "cost": cost, "single_best": single_best}

    cases = [("ASlib", path.name) for path in sorted(aslib.iterdir()) if path.is_dir()]
    cases += [(each, path.stem) for each in SETTINGS for path in sorted(tables.glob("*.parquet"))]
    cases += [("planted noise", "slanted"), ("planted noise", "upright")]
    seeded = [{"setting": a, "dataset": b, "seed": seed} for seed in SEEDS for a, b in cases]
    summarise(collect(Path(__file__).parent / "results/siamese_loss.csv", seeded, measure))


def summarise(results: pd.DataFrame) -> None:
    means = results.groupby(["setting", "dataset", "variant"])[["cost", "single_best"]].mean()
    gains = (100 * (means.single_best - means.cost) / means.single_best.abs()).unstack()
    gains["lead"] = gains["with"] - gains["without"]
    print(gains.groupby("setting").mean().round(2).T.to_string())
    print(gains["lead"].groupby("setting").agg(["median", "sem"]).round(2).to_string())
    print(gains["lead"].unstack("setting").round(2).to_string())


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*map(Path, sys.argv[1:]))
