"""Jobs that fit one learner on one fold: for its column of the matrix, or its learning curve."""

import time
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np

from sas_openml._core.arrays import Ints
from sas_openml._core.kinds import Status
from sas_openml._core.matrix import FitRecord
from sas_openml._core.seeds import derive_seed
from sas_openml._portfolio.fill import FillSettings, FittedLearner, FoldData
from sas_openml._run.stored_job import StoredJob
from sas_openml._run.stored_split import StoredSplit
from sas_openml._run.tuning import Params, Tuned, validation_split
from sas_openml._store import Artefact

_CURVE_POINTS = 6  # each has half the rows of the next, so all cost about two fits
_FEWEST_CURVE_ROWS = 20


@dataclass(eq=False)
class LearnerJob(StoredJob):
    """Computes one column of a fold's matrix."""

    fold: StoredSplit
    settings: FillSettings
    title: str

    def __post_init__(self) -> None:
        self.key = self.resolved.key(self.context, *self._inputs())
        self.results = {self.key: self.title}

    def prepare(self) -> None:
        self.fold.share_encoded(self.context)

    def compute(self) -> Iterator[tuple[str, Artefact]]:
        data = self._data()
        start = time.perf_counter()
        tuned = self._tune(data)
        search_seconds = time.perf_counter() - start
        fitted = data.fit(self.resolved.spec.with_params(tuned.params))
        meta: dict[str, Any] = dict(fitted.record) | {"trials": tuned.trials}
        meta["fit_seconds"] += search_seconds
        arrays: dict[str, Any] = {"train": fitted.train, "predictions": fitted.test}
        yield self.key, Artefact(meta, arrays)

    def column(self) -> FittedLearner:
        """Return what the job left in the store, once it has ended."""
        stored = self.context.store.get(self.key)
        return FittedLearner(
            record=FitRecord(**stored.meta),
            train=stored.arrays.get("train"),
            test=stored.arrays.get("predictions"),
        )

    def _inputs(self) -> list[object]:
        """Return all that determines the result, besides the learner itself."""
        return [
            astuple(self.fold),
            astuple(self.settings.protocol),
            self.settings.clip,
            self.resolved.label,
            self.title,
            self.context.salts.get(self.title),
        ]

    def _data(self) -> FoldData:
        return FoldData(self.fold.encoded(self.context), self.settings)

    def _tune(self, data: FoldData) -> Tuned:
        spec = self.resolved.spec
        if self.resolved.search is None:
            return Tuned()
        if len(data.parts) == 1:  # under holdout, the search does not see the selectors' rows
            rows, _ = data.parts[0]
        else:
            rows = np.arange(data.splitter.n_rows)
        fitted, held_out = self._validation_split(data, rows)
        seed = data.seed_of(spec)

        def cost(params: Params) -> float:
            model = data.fitter.fit(spec.with_params(params), fitted, seed)
            return data.fitter.validation_cost(model, held_out)

        return self.resolved.search.run(spec, seed, cost)

    def _validation_split(self, data: FoldData, rows: Ints) -> tuple[Ints, Ints]:
        seed = derive_seed(self.fold.seed, "validation")
        fitted, held_out = validation_split(data.splitter.subset(rows), seed)
        return rows[fitted], rows[held_out]


class CurveJob(LearnerJob):
    """Computes a learner's score as its training set doubles, on training rows alone."""

    def compute(self) -> Iterator[tuple[str, Artefact]]:
        data = self._data()
        spec = self.resolved.spec
        measure = self.settings.loss.measure
        start = time.perf_counter()
        pool, held_out = self._validation_split(data, np.arange(data.splitter.n_rows))
        pool = np.random.default_rng(self.fold.seed).permutation(pool)
        points = []
        for size in _doubling_sizes(len(pool)):
            rows = pool[:size]
            model = data.fitter.fit(spec, rows, data.seed_of(spec))
            train_cost = data.fitter.validation_cost(model, rows)
            validation_cost = data.fitter.validation_cost(model, held_out)
            points.append(
                {
                    "rows": size,
                    "train_score": measure.score(train_cost),
                    "validation_score": measure.score(validation_cost),
                }
            )
        seconds = time.perf_counter() - start
        yield self.key, Artefact({"status": Status.OK, "fit_seconds": seconds, "points": points})

    def _inputs(self) -> list[object]:
        # The loss scores even a learner whose fit does not depend on it.
        return [*super()._inputs(), self.context.loss_id]


def _doubling_sizes(n_rows: int) -> list[int]:
    fewest = min(n_rows, _FEWEST_CURVE_ROWS)
    return sorted({max(n_rows // 2**step, fewest) for step in range(_CURVE_POINTS)})
