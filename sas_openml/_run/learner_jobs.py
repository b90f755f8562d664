"""Jobs that fit one learner on one fold."""

import time
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np

from sas_openml._core.arrays import Ints
from sas_openml._core.dataset import Dataset
from sas_openml._core.kinds import Status
from sas_openml._core.matrix import FitRecord
from sas_openml._core.seeds import derive_seed
from sas_openml._portfolio.fill import FillSettings, FittedLearner, FoldData, encode_fold
from sas_openml._run.jobs import StoredJob
from sas_openml._run.tuning import Params, validation_split
from sas_openml._store import Artefact, Store
from sas_openml._store.codecs import unpack_fold

_CURVE_POINTS = 6


@dataclass(frozen=True)
class FoldKeys:
    rows: str
    split: str
    seed: int

    def dataset(self, store: Store) -> Dataset:
        return unpack_fold(store.get(self.rows), store.get(self.split))


@dataclass(eq=False)
class LearnerJob(StoredJob):
    """One column of a fold's matrix."""

    fold: FoldKeys
    settings: FillSettings
    title: str

    def __post_init__(self) -> None:
        how = astuple(self.settings.protocol), self.settings.clip, self.resolved.label, self.title
        salt = self.context.salts.get(self.title)
        self.key = self.resolved.key(self.context, astuple(self.fold), how, salt, self._extra())
        self.results = {self.key: self.title}

    def stored(self) -> FittedLearner:
        found = self.context.store.get(self.key)
        arrays = found.arrays
        return FittedLearner(
            FitRecord(**found.meta), arrays.get("train"), arrays.get("predictions")
        )

    def compute(self) -> Iterator[tuple[str, Artefact]]:
        data, start = self._data(), time.perf_counter()
        tuned, trials = self._tune(data)
        searching = time.perf_counter() - start
        fitted = data.fit(self.resolved.spec.with_params(tuned))
        meta: dict[str, Any] = dict(fitted.record) | {"trials": trials}
        meta["fit_seconds"] += searching
        arrays: dict[str, Any] = {"train": fitted.train, "predictions": fitted.test}
        yield self.key, Artefact(meta, arrays)

    def _extra(self) -> object:
        return None

    def _data(self) -> FoldData:
        dataset = self.fold.dataset(self.context.store)
        return FoldData(encode_fold(dataset, dataset.splits[0]), self.settings)

    def _tune(self, data: FoldData) -> tuple[Params, list[Params]]:
        spec, search, training = self.resolved.spec, self.resolved.search, data.training
        if search is None:
            return {}, []
        # Under holdout, the selectors' rows stay unseen by the search too.
        rows = data.parts[0][0] if len(data.parts) == 1 else np.arange(len(training.y))
        fitted, held_out = self._validation_split(data, rows)

        def cost(params: Params) -> float:
            model = training.fit(spec.with_params(params), fitted, data.seed_of(spec))
            return training.validation_cost(model, held_out)

        return search.run(spec, data.seed_of(spec), cost)

    def _validation_split(self, data: FoldData, rows: Ints) -> tuple[Ints, Ints]:
        seed = derive_seed(self.fold.seed, "validation")
        fitted, held_out = validation_split(data.splitter.subset(rows), seed)
        return rows[fitted], rows[held_out]


class CurveJob(LearnerJob):
    """A learner's score as its training set doubles, measured on training rows alone."""

    def _extra(self) -> object:
        return self.context.loss_id  # it scores even a learner that does not fit the loss

    def compute(self) -> Iterator[tuple[str, Artefact]]:
        data, spec, start = self._data(), self.resolved.spec, time.perf_counter()
        training, measure = data.training, self.settings.loss.measure
        pool, held_out = self._validation_split(data, np.arange(len(training.y)))
        pool = np.random.default_rng(self.fold.seed).permutation(pool)
        sizes = {max(len(pool) >> step, min(len(pool), 20)) for step in range(_CURVE_POINTS)}
        points = []
        for size in sorted(sizes):
            model = training.fit(spec, pool[:size], data.seed_of(spec))
            sides = {"train_score": pool[:size], "validation_score": held_out}
            costs = {side: training.validation_cost(model, rows) for side, rows in sides.items()}
            points.append({"rows": size} | {side: measure.score(costs[side]) for side in costs})
        seconds = time.perf_counter() - start
        yield self.key, Artefact({"status": Status.OK, "fit_seconds": seconds, "points": points})
