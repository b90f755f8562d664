"""What each way of spending a quarter of the learners' time gains on the single best.

    python benchmarks/mix_attempts.py FOLDER_OF_MATRICES OUT.csv [--methods a,b] [--rows 500]

Gains are in percent of the single best's MAE, and prices in percent of all learners' time. Results
are added to OUT.csv, and those already there are not computed again.
"""

import argparse
import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from sas_openml import Matrix
from sas_openml._core.loss import ABSOLUTE
from sas_openml.selectors._boosting import StackingCombiner
from sas_openml.selectors._calls import TrainingData, decide, train
from sas_openml.selectors._fixed_mix import FixedMixCombiner
from sas_openml.selectors._sas_mix import _ALWAYS_SHARE, PersonaBlend, PersonaMixCombiner
from sas_openml.selectors._scaling import FeatureScaler


class SameLearners(PersonaMixCombiner):
    """Weights by row, but the learners of fixed_mix on every row."""

    def _gated(self, *args):
        return None


class GateOnly(PersonaMixCombiner):
    """Learners by row wherever the budget leaves a choice, and no weights by row."""

    def _fit_blend(self, data, *blends):
        rng = np.random.default_rng(self.random_state)
        gated = self._gated(FeatureScaler(data.X), data, *blends, rng)
        return gated or FixedMixCombiner._fit_blend(self, data, *blends)


@dataclass(frozen=True, eq=False)
class CascadeBlend(PersonaBlend):
    first: np.ndarray = None
    known: np.ndarray = None

    def choices(self, X):  # of the training rows, which `fit` asks for
        return self.known

    def __call__(self, X, run):
        choices = super().choices(with_disagreement(X, run(self.first)[:, self.first]))
        return self.columns(run(self.subsets[choices]), choices)


def with_disagreement(X, cheap):
    if not cheap.size:
        return X
    offsets = cheap - cheap.mean(axis=1, keepdims=True)
    return np.column_stack([X, cheap.mean(axis=1), offsets, np.abs(offsets).mean(axis=1)])


class Cascade(GateOnly):
    """The cheap learners run first, and the gate sees how they disagree."""

    def _gated(self, scaler, data, weights, means, left, rng):
        first = data.with_cheapest(np.zeros(len(data.prices), bool), _ALWAYS_SHARE * left)
        data = replace(data, X=with_disagreement(data.X, data.predictions[:, first]))
        if gated := super()._gated(FeatureScaler(data.X), data, weights, means, left, rng):
            found, columns = gated
            return CascadeBlend(**vars(found), first=first, known=found.choices(data.X)), columns
        return None


class RandomGate(GateOnly):
    """The same gate on shuffled rows: what is gained by only using up the budget."""

    def _fit_gate(self, inputs, costs, *args):
        return super()._fit_gate(inputs, args[-1].permutation(costs), *args)


METHODS = {
    "stacking": StackingCombiner,
    "corrected_single_best": lambda **seed: FixedMixCombiner(budget=0, **seed),
    "fixed_mix": FixedMixCombiner,
    "sas_mix": PersonaMixCombiner,
    "same_learners": SameLearners,
    "gate_only": GateOnly,
    "cascade": Cascade,
    "random_gate": RandomGate,
}


def result(name, fold, rows):
    scenario = fold.under(ABSOLUTE).scenario
    prices = np.array([fold.learners[one].row_seconds for one in scenario.algorithms])
    data, test = TrainingData.of(scenario.train, ABSOLUTE, prices), scenario.test
    if rows:
        data = data.take(np.random.default_rng(0).permutation(len(data.X))[:rows])
    train(method := METHODS[name](random_state=0), data)
    start = time.process_time()
    answer = decide(method, test.X, test.predictions)
    own = (time.process_time() - start) / len(test.X)
    single_best = test.costs[:, data.costs.mean(axis=0).argmin()].mean()
    return {
        "gain": 100 * (1 - np.abs(answer.predictions - test.target).mean() / single_best),
        "price": 100 * (own + (answer.ran @ prices).mean()) / prices.sum(),
        "own_price": 100 * own / prices.sum(),
        "own_estimate": 100 * getattr(method, "own_seconds_", np.nan) / prices.sum(),
        "calls_by_row": float((answer.ran != answer.ran[0]).any()),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("matrices", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--methods", default=",".join(METHODS))
    parser.add_argument("--rows", type=int, default=0, help="training rows; 0 is all")
    options = parser.parse_args()
    matrices = [Matrix.load(path.parent) for path in sorted(options.matrices.rglob("matrix.json"))]
    found = pd.read_csv(options.out).to_dict("records") if options.out.exists() else []
    for name in options.methods.split(","):
        for matrix in matrices:
            key = {"method": name, "rows": options.rows, "dataset": matrix.name}
            if not any(key.items() <= row.items() for row in found):
                folds = pd.DataFrame(result(name, fold, options.rows) for fold in matrix.folds)
                found.append(key | folds.mean().round(3).to_dict())
                pd.DataFrame(found).to_csv(options.out, index=False)
    table = pd.DataFrame(found).groupby(["rows", "method"], sort=False)
    print(table.agg({"gain": ["mean", "median", "min"], "price": ["mean", "median"]}).round(2))


if __name__ == "__main__":
    main()
