"""The fits of a run in one plain loop: no scheduler, child process, store, statistics or tables.

    python benchmarks/bare_loop.py COSTS.json demo --folds 2

`harness.py` times this, and checks by the costs that the run made the same fits.
"""

import json
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from sas_openml._cli.parser import build_parser
from sas_openml._cli.settings import experiment_from
from sas_openml._core.dataset import Dataset, Split
from sas_openml._core.seeds import derive_seed
from sas_openml._run.filling.data import FoldData
from sas_openml._run.judging.scoring import judge
from sas_openml._run.planning.plan import Plan, plan_of
from sas_openml._sources import load
from sas_openml._store import Artefact
from sas_openml.selectors._calls import answer, fit_method


def fold_costs(plan: Plan, data: Dataset, split: Split) -> Iterator[tuple[str, float]]:
    seed = derive_seed(plan.sampling.seed, data.name, split.repeat, split.fold)
    fold, loss, protocol = FoldData(data, split, seed), plan.terms.loss, plan.filling.protocol
    training = fold.training(loss, plan.filling.clip, threads=1)
    parts, columns = protocol.parts(fold.splitter, seed), {}
    for learner in plan.filling.learners:
        own_seed = derive_seed(seed, learner.label)
        found = training.predictions(learner.spec, parts, fold.X_test, own_seed)
        columns[learner.label] = Artefact({}, {"train": found.train, "predictions": found.test})
    scenario = fold.scenario(protocol, columns).under(loss)

    for spec in (entrant.spec for entrant in plan.panel.methods):
        method = spec.build(**{"random_state": derive_seed(seed, spec.name)} | spec.chosen)
        fit_method(method, scenario.train, loss)
        given = answer(method, scenario.test)
        marks = judge(
            scenario, loss, choices=given.get("choices"), predictions=given.get("predictions")
        )
        yield spec.label, marks.metrics["cost"]
    control = plan.panel.control.spec.build()
    shuffled = np.random.default_rng(seed).permutation(scenario.train.X)
    fit_method(control, replace(scenario.train, X=shuffled), loss)
    answer(control, scenario.test)


def main() -> None:
    experiment = experiment_from(build_parser().parse_args(["run", *sys.argv[2:]]))
    plan = plan_of(experiment)
    found = [
        (dataset.name, split.fold, method, cost)
        for dataset in load(experiment)
        for split in dataset.splits
        for method, cost in fold_costs(plan, dataset, split)
    ]
    Path(sys.argv[1]).write_text(json.dumps(found))


if __name__ == "__main__":
    main()
