"""From a log to a router, by the steps of a run on one fold without test rows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Floats
from sas_openml._core.encoding import learn_categories
from sas_openml._core.errors import InputError
from sas_openml._core.scenario import Scenario
from sas_openml._core.scores import SINGLE_BEST
from sas_openml._core.seeds import derive_seed
from sas_openml._estimator.fitting import made_up_rows
from sas_openml._estimator.model import Router
from sas_openml._estimator.recipe import method_entry, unfitted
from sas_openml._sources import Log
from sas_openml._sources.logs.folds import grouped
from sas_openml._sources.tables.featurizer import Featurizer
from sas_openml._sources.tables.kinds import Labels
from sas_openml.selectors._base import Combiner
from sas_openml.selectors._calls import TrainingData, train
from sas_openml.selectors._runtimes import data_for, schedule_for

_RULED_OUT = 1e99


@dataclass(frozen=True)
class RouterModel:
    """What a model folder holds where the algorithms are the user's to run."""

    router: Router
    probes: Floats

    @property
    def called(self) -> list[str]:
        chosen = [self.router.algorithms[index] for index in self.router.may_call()]
        scheduled = [algorithm for algorithm, _ in self.router.schedule]
        return list(dict.fromkeys(chosen + scheduled))

    def table(self, X: Floats, explained: bool = False) -> pd.DataFrame:
        if explained:
            raise InputError("--explain is for a model with learners, and this one is a router.")
        chosen = np.array(self.router.algorithms)[self.router.choices(X)]
        table = pd.DataFrame({"algorithm": chosen})
        for number, (algorithm, seconds) in enumerate(self.router.schedule, 1):
            table[f"schedule_{number}"] = algorithm
            table[f"schedule_{number}_seconds"] = seconds
        return table

    def probe(self) -> Floats:
        """Return its scores where it has any, since they show a change sooner than choices do."""
        decision = self.router.decision(self.router.with_texts(self.probes))
        if decision.scores is None:
            return decision.ran.astype(np.float64)
        return np.where(np.abs(decision.scores) < _RULED_OUT, decision.scores, 0)


def fit_router(log: Log, settings: Mapping[str, Any], seed: int) -> RouterModel:
    entry = method_entry(settings["selector"])
    own_seed = derive_seed(seed, "selector")
    method = unfitted(entry, own_seed)
    if isinstance(method, Combiner):
        raise InputError(f"{entry.label} blends predictions, and a log has none. Name a selector.")
    log, _ = grouped(log)  # as in a run, the method does not validate on a prompt's copies
    if getattr(getattr(method, "selector", method), "uses_segments", False):
        log = _segment_first(log, getattr(method, "uses_features", True))
    featurizer = Featurizer(log.types, log.features)
    rows = replace(log.training(), X=featurizer.encode(log.features, are_training=True))
    no_rows = rows.take(np.arange(0))
    scenario = Scenario(0, 0, log.algorithms, (), rows, no_rows).ranked()
    scenario = replace(scenario, cutoff=log.cutoff, penalty=log.penalty)
    rows = scenario.train
    data = TrainingData.of(rows, None, None if rows.prices is None else rows.prices.mean(axis=0))
    train(method, data_for(method, data, scenario))
    # As in a run, the single best is one algorithm and nothing else.
    presolve = False if entry.name == SINGLE_BEST else entry.presolve
    runs = schedule_for(method, scenario, presolve, own_seed)
    schedule = tuple((scenario.algorithms[index], seconds) for index, seconds in runs)
    router = Router(featurizer, method, scenario.algorithms, schedule)
    return RouterModel(router, made_up_rows(rows.X, featurizer.categorical))


def _segment_first(log: Log, keeps_others: bool) -> Log:
    if (name := log.segment_column) is None:
        raise InputError("this method goes by a known kind of instance. Name it with --segment.")
    kept = [column for column in log.types.kept if keeps_others and column.name != name]
    features = log.features[[other for other in log.features if keeps_others and other != name]]
    features.insert(0, name, pd.Categorical.from_codes(log.rows.segments, log.segments))
    types = replace(log.types, names=(name, *log.types.names), kept=(Labels(name), *kept))
    # The featurizer numbers labels in its own order.
    codes = pd.Categorical(features[name], learn_categories(features)[name]).codes
    return replace(log, types=types, features=features, rows=replace(log.rows, segments=codes))
