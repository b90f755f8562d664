"""Units that fit one learner on one fold."""

import time
from collections.abc import Iterator
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from sas_openml._core.arrays import Ints
from sas_openml._core.kinds import Status
from sas_openml._core.loss import ABSOLUTE
from sas_openml._core.seeds import derive_seed
from sas_openml._portfolio import Protocol, Training
from sas_openml._run.filling.data import FoldData, FoldKeys
from sas_openml._run.tuning.search import Params, validation_split
from sas_openml._run.units import Entrant, Terms
from sas_openml._store import Artefact, Store

_CURVE_POINTS = 6


@dataclass(frozen=True)
class LearnerUnit:
    """One column of a fold's error matrix."""

    title: str
    entrant: Entrant
    fold: FoldKeys
    protocol: Protocol
    clip: bool
    terms: Terms

    @cached_property
    def key(self) -> str:
        given = astuple(self.fold), astuple(self.protocol), self.clip, self.seed
        return self.entrant.key(self.terms, given, self.terms.salts.get(self.title))

    @property
    def results(self) -> dict[str, str]:
        return {self.key: self.title}

    @property
    def seed(self) -> int:
        return derive_seed(self.fold.seed, self.entrant.label)

    def narrowed(self, keys: set[str]) -> Self:
        return self

    def compute(self, store: Store) -> Iterator[tuple[str, Artefact]]:
        data = FoldData.load(store, self.fold)
        training = data.training(self.terms.loss, self.clip, self.terms.threads)
        parts = self.protocol.parts(data.splitter, self.fold.seed)
        start = time.perf_counter()
        # Under holdout, the selectors' rows stay unseen by the search too.
        rows = parts[0][0] if len(parts) == 1 else np.arange(len(training.y))
        tuned, trials = self._tune(training, rows)
        searching = time.perf_counter() - start
        spec = self.entrant.spec.with_params(tuned)
        found = training.predictions(spec, parts, data.X_test, self.seed)
        meta = {name: value for name, value in vars(found).items() if name.endswith("_seconds")}
        meta |= {
            "status": Status.OK,
            "fit_seconds": found.fit_seconds + searching,
            "trials": trials,
        }
        yield self.key, Artefact(meta, {"train": found.train, "predictions": found.test})

    def _tune(self, training: Training, rows: Ints) -> tuple[Params, list[Params]]:
        spec, search = self.entrant.spec, self.entrant.search
        if search is None:
            return {}, []
        fitted, held_out = self._spare_rows(training, rows)

        def cost(params: Params) -> float:
            model = training.fit(spec.with_params(params), fitted, self.seed)
            return training.validation_cost(model, held_out)

        return search.run(spec, self.seed, cost)

    def _spare_rows(self, training: Training, rows: Ints) -> tuple[Ints, Ints]:
        seed = derive_seed(self.fold.seed, "validation")
        fitted, held_out = validation_split(training.splitter.subset(rows), seed)
        return rows[fitted], rows[held_out]


class CurveUnit(LearnerUnit):
    """A learner's error as its training set doubles, measured on training rows alone."""

    @cached_property
    def key(self) -> str:
        given = astuple(self.fold), self.clip, self.seed, self.terms.loss_id
        return self.entrant.key(self.terms, "curve", given)

    def compute(self, store: Store) -> Iterator[tuple[str, Artefact]]:
        loss, start = self.terms.loss, time.perf_counter()
        training = FoldData.load(store, self.fold).training(loss, self.clip, self.terms.threads)
        pool, held_out = self._spare_rows(training, np.arange(len(training.y)))
        pool = np.random.default_rng(self.fold.seed).permutation(pool)
        sizes = {max(len(pool) >> step, min(len(pool), 20)) for step in range(_CURVE_POINTS)}
        scales = {"score": loss} | ({} if loss.is_for_classes else {"mae": ABSOLUTE})
        points: list[dict[str, Any]] = []
        for size in sorted(sizes):
            model = training.fit(self.entrant.spec, pool[:size], self.seed)
            points.append({"rows": size})
            for side, rows in (("train", pool[:size]), ("validation", held_out)):
                for name, scale in scales.items():
                    cost = replace(training, loss=scale).validation_cost(model, rows)
                    points[-1][f"{side}_{name}"] = float(scale.measure.score(cost))
        seconds = time.perf_counter() - start
        yield self.key, Artefact({"status": Status.OK, "fit_seconds": seconds, "points": points})
