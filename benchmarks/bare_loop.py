"""The fits of a run in one plain loop: no scheduler, child process, store, statistics or tables.

    python benchmarks/bare_loop.py COSTS.json demo --folds 2

`harness.py` times this, and checks by the costs that the run made the same fits.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sas_openml._bench.fold_data import FoldData

from sas_openml import Experiment
from sas_openml._cli.parser import build_parser
from sas_openml._cli.settings import experiment_from
from sas_openml._core.dataset import Dataset, Split
from sas_openml._core.seeds import derive_seed
from sas_openml._portfolio import Protocol, resolve_learner
from sas_openml._sources import load
from sas_openml.selectors import Combiner, get_selector


def fold_costs(experiment: Experiment, data: Dataset, split: Split) -> Iterator[tuple[str, float]]:
    seed = derive_seed(experiment.seed, data.name, split.repeat, split.fold)
    fold = FoldData(data, split, seed)
    problem, truth = fold.problem(experiment.clip, threads=1), data.target[split.test]
    parts = Protocol("crossfit", experiment.inner_folds).parts(fold.splitter, seed)
    columns = [
        problem.predictions(resolve_learner(e), parts, fold.X_test, derive_seed(seed, e.label))
        for e in experiment.portfolio
    ]
    train = np.column_stack([column.train for column in columns])
    test = np.column_stack([column.test for column in columns])
    costs, known = np.abs(train - problem.y[:, None]), {"target": problem.y, "predictions": train}

    for name in (entry.name for entry in experiment.selectors if entry.name != "oracle"):
        method = get_selector(name, random_state=derive_seed(seed, name))
        method.fit(problem.X, costs, **known)
        if isinstance(method, Combiner):
            predictions = method.combine(fold.X_test, test)
        else:
            predictions = test[np.arange(len(test)), method.predict(fold.X_test)]
        yield name, float(np.abs(predictions - truth).mean())
    shuffled = np.random.default_rng(seed).permutation(problem.X)
    get_selector(experiment.control).fit(shuffled, costs, **known).predict(fold.X_test)


def main() -> None:
    experiment = experiment_from(build_parser().parse_args(["run", *sys.argv[2:]]))
    found = [
        (dataset.name, split.fold, method, cost)
        for dataset in load(experiment)
        for split in dataset.splits
        for method, cost in fold_costs(experiment, dataset, split)
    ]
    Path(sys.argv[1]).write_text(json.dumps(found))


if __name__ == "__main__":
    main()
