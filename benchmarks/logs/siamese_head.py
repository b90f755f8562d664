"""Whether a head trained on pairs of prompts with like performance personas routes better.

    python benchmarks/logs/siamese_head.py [--training-rows]

It adds what is missing to results/logs/siamese_head.csv. With --training-rows, by which its
settings were chosen, a third of the training rows stand in for the test rows and nothing is stored.
`gain` is over the single best, in points of the mean score (of sMAPE for m3). `explained` is the
percentage of the differences between algorithms that the scores explain, which is far less noisy.
"""

import sys
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from measure import RESULTS, collect, experiment, write_splits
from sklearn.cluster import KMeans
from sklearn.neighbors import KNeighborsRegressor
from threadpoolctl import threadpool_limits

from sas_openml import Experiment
from sas_openml._core.scenario import Scenario
from sas_openml._sources import load
from sas_openml.selectors import get_selector
from sas_openml.selectors._scaling import FeatureScaler

LOGS = ("routerdc", "mmlu_pro", "routerbench_slice", "routellm", "m3")
PERSONAS, STEPS, BATCH, NEIGHBOURS = 12, 150, 512, 200


def centred(costs: np.ndarray) -> np.ndarray:
    return costs - costs.mean(axis=1, keepdims=True)


def train_head(X: np.ndarray, costs: np.ndarray, seed: int) -> torch.nn.Module:
    """In each batch, every pair with one persona is pulled together, and the rest pushed apart."""
    torch.manual_seed(seed)
    count = min(PERSONAS, len(np.unique(centred(costs), axis=0)))
    personas = torch.tensor(KMeans(count, random_state=seed).fit_predict(centred(costs)))
    layers = torch.nn.Linear(X.shape[1], 64), torch.nn.SiLU(), torch.nn.Linear(64, 16)
    head, inputs = torch.nn.Sequential(torch.nn.Dropout(0.2), *layers), torch.tensor(X)
    optimiser, others = torch.optim.AdamW(head.parameters(), 3e-3), 1 - torch.eye(BATCH)
    for _ in range(STEPS):
        rows = torch.randperm(len(X))[:BATCH]
        points, alike = head(inputs[rows]), (personas[rows, None] == personas[rows]) * others
        closeness = (-torch.cdist(points, points).square() - 1e9 * (1 - others)).log_softmax(1)
        optimiser.zero_grad()
        (-(closeness * alike).sum(1) / alike.sum(1).clamp(1)).mean().backward()
        optimiser.step()
    return head.eval().requires_grad_(False)


def variants(X: np.ndarray, costs: np.ndarray, new: np.ndarray, seed: int) -> dict:
    """Return each variant's expected costs for the new rows."""
    plain = tuple(map(FeatureScaler(X), (X, new)))
    head = train_head(plain[0], costs, seed)
    learnt = tuple(head(torch.tensor(side)).numpy() for side in plain)
    both = tuple(map(np.hstack, zip(plain, learnt, strict=True)))

    def neighbours(known: np.ndarray, asked: np.ndarray) -> np.ndarray:
        return KNeighborsRegressor(NEIGHBOURS).fit(known, costs).predict(asked)

    def kernel(known: np.ndarray, asked: np.ndarray) -> np.ndarray:
        selector = get_selector("kernel_ridge", random_state=seed).fit(known, costs)
        return selector.score_unit_ * selector.predict_scores(asked)

    found = {"neighbours": neighbours(*plain), "neighbours in the head": neighbours(*learnt)}
    found |= {"kernel_ridge": kernel(X, new), "kernel_ridge with the head": kernel(*both)}
    mean = (found["kernel_ridge"] + found["neighbours in the head"]) / 2
    return found | {"kernel_ridge and neighbours in the head": mean}


@cache
def scenario_of(log: str) -> Scenario:
    return next(load(Experiment(**experiment(log)[0]))).folds[0].scenario


def measure(log: str, seed: int, is_developing: bool = False) -> Iterator[dict]:
    train, test = scenario_of(log).train, scenario_of(log).test
    if is_developing:
        rows = np.random.default_rng(seed).permutation(len(train.X))
        test, train = map(train.take, np.split(rows, [len(rows) // 3]))
    single_best = test.costs[:, train.costs.mean(axis=0).argmin()].mean()
    spread = np.square(centred(test.costs) - centred(train.costs).mean(axis=0)).sum()
    for variant, scores in variants(train.X, train.costs, test.X, seed).items():
        cost = test.costs[np.arange(len(scores)), scores.argmin(axis=1)].mean()
        explained = 1 - np.square(centred(test.costs - scores)).sum() / spread
        gain = (single_best - cost) * (1 if log == "m3" else 100)
        yield {"variant": variant, "gain": gain, "explained": 100 * explained}


def main(is_developing: bool) -> None:
    write_splits()
    cases = [{"log": log, "seed": seed} for log in LOGS for seed in range(3)]
    with TemporaryDirectory() as scratch:
        path = (Path(scratch) if is_developing else RESULTS) / "siamese_head.csv"
        table = collect(path, cases, partial(measure, is_developing=is_developing))
    for figure in ("gain", "explained"):
        print(table.pivot_table(figure, "variant", "log").round(2).to_string(), end="\n\n")


if __name__ == "__main__":
    with threadpool_limits(1):
        main("--training-rows" in sys.argv)
