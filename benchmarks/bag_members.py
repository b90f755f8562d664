"""Is a quarter of the time better spent on few learners, or on few members of each one's bag?

    python benchmarks/bag_members.py OUT.csv TABLE.parquet:TARGET ...

A matrix holds only each bag's mean, so this fits the learners: 6,000 rows, half of them for tests.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from sas_openml import Experiment
from sas_openml._core.loss import ABSOLUTE
from sas_openml._portfolio import TrainingProtocol, resolve_learner
from sas_openml._portfolio.fill import FillSettings, FoldData
from sas_openml._sources.loading import load
from sas_openml.selectors import get_selector
from sas_openml.selectors._calls import TrainingData, decide, train

MEMBERS = 3


def results(path, target):
    experiment = Experiment(tables=[{"path": path, "target": target}], folds=2, max_rows=6000)
    (dataset,) = load(experiment)
    split = dataset.splits[0]
    fold = FoldData(
        dataset, split, FillSettings(TrainingProtocol("crossfit", MEMBERS), ABSOLUTE, 0)
    )
    learners = [fold.fit(resolve_learner(entry, dataset.task)) for entry in experiment.portfolio]
    known = fold.rows(split.train, [one.train for one in learners])
    test = fold.rows(split.test, [one.test for one in learners])
    prices = np.array([one.record.row_seconds for one in learners])
    single_best = np.abs(
        learners[ABSOLUTE.costs(known.target, known.predictions).mean(0).argmin()].test
        - test.target
    ).mean()
    for members in range(MEMBERS, 0, -1):
        # Each learner starts at another member, so that together they have seen all rows.
        bags = [
            replace(one.bag, models=(one.bag.models * 2)[at % MEMBERS :][:members])
            for at, one in enumerate(learners)
        ]
        predictions = np.column_stack([bag.predict(test.X) for bag in bags])
        share = members / MEMBERS
        data = TrainingData.of(known, ABSOLUTE, share * prices)
        data = replace(data, costs=ABSOLUTE.costs(known.target, known.predictions))
        for name in ("stacking", "fixed_mix", "sas_mix"):
            budget = {} if name == "stacking" else {"budget": 0.25 / share}
            train(method := get_selector(name, random_state=0, **budget), data)
            answer = decide(method, test.X, predictions)
            yield {
                "dataset": dataset.name,
                "method": name,
                "members": members,
                "gain": 100 * (1 - np.abs(answer.predictions - test.target).mean() / single_best),
                "learners_price": 100 * share * (answer.ran @ prices).mean() / prices.sum(),
            }


if __name__ == "__main__":
    table = pd.DataFrame(row for given in sys.argv[2:] for row in results(*given.rsplit(":", 1)))
    table.round(2).to_csv(Path(sys.argv[1]), index=False)
    print(table.groupby(["method", "members"]).mean(numeric_only=True).round(2))
