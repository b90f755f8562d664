"""The fits of a run in one plain loop: no scheduler, child process, store, statistics or tables.

    python benchmarks/bare_loop.py COSTS.json EXPERIMENT.yaml

`harness.py` times this, and checks by the costs that the run made the same fits.
"""

import json
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from sas_openml import Experiment
from sas_openml._core.dataset import Dataset, Split
from sas_openml._core.seeds import derive_seed
from sas_openml._portfolio.fill import FillSettings, FoldData, encode_fold
from sas_openml._run.plan import Plan, plan_of
from sas_openml._sources import load
from sas_openml.selectors._calls import decide, train


def fold_costs(plan: Plan, dataset: Dataset, split: Split) -> Iterator[tuple[str, float]]:
    seed = derive_seed(plan.experiment.seed, dataset.name, split.repeat, split.fold)
    loss, learners = dataset.task.loss(plan.loss), plan.learners(dataset.task)
    settings = FillSettings(plan.protocol, loss, seed)
    encoded = FoldData(encode_fold(dataset, split), settings)
    fold = encoded.fill(encoded.fit_each([one.spec for one in learners]))
    scenario = fold.under(loss).scenario
    data = scenario.train.for_training(loss)
    test = scenario.test

    for spec in (method.spec for method in plan.methods):
        method = spec.build(**{"random_state": derive_seed(seed, spec.seed_name)} | spec.chosen)
        train(method, data)
        decision = decide(method, test.X, test.predictions)
        if decision.predictions is None:
            yield spec.label, test.costs[decision.ran].mean()
        else:
            yield spec.label, loss.costs(test.target, decision.predictions).mean()
    control = plan.control.spec.build()
    train(control, replace(data, X=np.random.default_rng(seed).permutation(data.X)))
    decide(control, test.X)


def main() -> None:
    plan = plan_of(Experiment.from_yaml(sys.argv[2]))
    found = [
        (dataset.name, split.fold, method, cost)
        for dataset in load(plan.experiment)
        for split in dataset.splits
        for method, cost in fold_costs(plan, dataset, split)
    ]
    Path(sys.argv[1]).write_text(json.dumps(found))


if __name__ == "__main__":
    main()
