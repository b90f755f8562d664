"""Units that fit one learner on one fold."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sas_openml._bench.fold_data import FoldData, FoldKeys
from sas_openml._bench.tuning import VALIDATION_SHARE, Params, search
from sas_openml._config.experiment import Tuning
from sas_openml._core.arrays import Ints
from sas_openml._core.seeds import derive_seed, digest
from sas_openml._core.splits import Splitter
from sas_openml._portfolio import BUILT_IN, Learner, Problem, Protocol
from sas_openml._store import Artefact, Store

_CURVE_POINTS = 6


@dataclass(frozen=True)
class LearnerUnit:
    """One column of a fold's error matrix."""

    fold: FoldKeys
    learner: Learner
    protocol: Protocol
    clip: bool
    tuning: Tuning | None
    threads: int
    code: str

    @cached_property
    def key(self) -> str:
        tuning = self.tuning and (self.tuning.search, self.tuning.budget)
        return digest(type(self).__name__, asdict(self) | {"tuning": tuning})

    @property
    def results(self) -> dict[str, str]:
        suffix = " on all rows" if self.protocol.name == "all_rows" else ""
        return {self.key: self.learner.label + suffix}

    @property
    def imports(self) -> tuple[str, ...]:
        path = BUILT_IN.get(self.learner.name, self.learner.name)
        return ("amltk", path.replace(":", ".").rpartition(".")[0])

    @property
    def seed(self) -> int:
        return derive_seed(self.fold.seed, self.learner.label)

    def compute(self, store: Store) -> Iterator[tuple[str, Artefact]]:
        data = FoldData.load(store, self.fold)
        problem = data.problem(self.clip, self.threads)
        parts = self.protocol.parts(data.splitter, self.fold.seed)
        # Under holdout, the selectors' rows stay unseen by the search too.
        rows = parts[0][0] if len(parts) == 1 else np.arange(len(problem.y))
        tuned, trials = self._tune(problem, data.splitter, rows)
        found = problem.predictions(self.learner.with_params(tuned), parts, data.X_test, self.seed)
        meta = {
            "status": "ok",
            "fit_seconds": found.fit_seconds
            + sum(t["profile:trial:time:duration"] for t in trials),
            "predict_seconds": found.predict_seconds,
            "trials": trials,
        }
        yield self.key, Artefact(meta, {"train": found.train, "predictions": found.test})

    def _tune(
        self, problem: Problem, splitter: Splitter, rows: Ints
    ) -> tuple[Params, list[Params]]:
        if self.tuning is None:
            return {}, []
        fitted, held_out = _spare_rows(splitter, rows, self.fold.seed)

        def loss(params: Params) -> float:
            model = problem.fit(self.learner.with_params(params), fitted, self.seed)
            return problem.validation_error(model, held_out)

        return search(self.learner.name, self.learner.chosen, self.tuning, self.seed, loss)


class CurveUnit(LearnerUnit):
    """A learner's error as its training set doubles, measured on training rows alone."""

    @property
    def results(self) -> dict[str, str]:
        return {self.key: f"learning curve of {self.learner.label}"}

    def compute(self, store: Store) -> Iterator[tuple[str, Artefact]]:
        data = FoldData.load(store, self.fold)
        problem = data.problem(self.clip, self.threads)
        pool, held_out = _spare_rows(data.splitter, np.arange(len(problem.y)), self.fold.seed)
        pool = np.random.default_rng(self.fold.seed).permutation(pool)
        sizes = {
            max(len(pool) >> halvings, min(len(pool), 20)) for halvings in range(_CURVE_POINTS)
        }
        points: list[dict[str, Any]] = []
        for size in sorted(sizes):
            model = problem.fit(self.learner, pool[:size], self.seed)
            points.append(
                {
                    "rows": size,
                    "train_mae": problem.validation_error(model, pool[:size]),
                    "validation_mae": problem.validation_error(model, held_out),
                }
            )
        yield self.key, Artefact({"status": "ok", "points": points})


def _spare_rows(splitter: Splitter, rows: Ints, seed: int) -> tuple[Ints, Ints]:
    size = round(len(rows) * (1 - VALIDATION_SHARE))
    fitted, held_out = splitter.subset(rows).cut(size, derive_seed(seed, "validation"))
    return rows[fitted], rows[held_out]
