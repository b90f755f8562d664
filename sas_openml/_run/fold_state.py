"""What a run knows of one fold between its steps: store keys, and no matrix."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from sas_openml._core.kinds import Kind, Status
from sas_openml._core.matrix import FitRecord, Fold
from sas_openml._core.scores import SINGLE_BEST_ALL_ROWS
from sas_openml._run.judge import NO_MATRIX, Answer
from sas_openml._store import Store
from sas_openml._store.codecs import keep, pack_scenario, unpack_scenario
from sas_openml._store.manifest import FoldRecord
from sas_openml.selectors._calls import Decision


@dataclass
class FoldState:
    record: FoldRecord
    scenario: str
    """Its key, which the record has only if some learner worked."""
    single_best: str | None = None
    prices: tuple[float, ...] | None = None
    """Each algorithm's mean on the training rows: in money if that is known, else in seconds."""
    answers: list[tuple[str, Kind, int, str | None]] = field(default_factory=list)
    """Each method's label, kind and seed, and the key of its decision."""

    @classmethod
    def of(cls, fold: Fold, store: Store) -> Self:
        scenario, key = fold.scenario, keep(store, pack_scenario(fold.scenario))
        record = FoldRecord(repeat=scenario.repeat, fold=scenario.fold, learners=fold.learners)
        record.encode_seconds = fold.encode_seconds
        if not scenario.algorithms:
            return cls(record, key)
        record.scenario, record.id, record.algorithms = key, fold.id, list(scenario.algorithms)
        prices: Any = [fold.learners[name].row_seconds for name in scenario.algorithms]
        if scenario.train.prices is not None:
            prices = scenario.train.prices.mean(axis=0).tolist()
        best = scenario.algorithms[scenario.single_best]
        return cls(record, key, best, None if None in prices else tuple(prices))

    def expect(self, label: str, kind: Kind, seed: int, key: str | None) -> None:
        self.answers.append((label, kind, seed, key))
        if key and kind is not Kind.CONTROL:
            self.record.methods.setdefault(label, []).append(key)

    def read(self, store: Store) -> tuple[Fold, list[Answer]]:
        scenario, answers = unpack_scenario(store.get(self.scenario)), []
        for label, kind, seed, key in self.answers:
            if key is None:
                answers.append(Answer(label, kind, seed, NO_MATRIX))
                continue
            stored = store.get(key)
            record, arrays = FitRecord(**stored.meta), dict[str, Any](stored.arrays)
            if record.status is not Status.OK:
                decision = None
            elif (
                label == SINGLE_BEST_ALL_ROWS
            ):  # it runs a model of its own, and none of the matrix
                ran = np.zeros_like(scenario.test.costs, bool)
                choices = np.full(len(ran), scenario.single_best)
                decision = Decision(ran, choices, arrays["predictions"])
            else:
                decision = Decision(**arrays, schedule=stored.meta.get("schedule", ()))
            pays = stored.meta.get("uses_features", True)
            answers.append(Answer(label, kind, seed, record, decision, pays, stored.meta))
        return Fold(scenario, self.record.learners, None, self.record.encode_seconds), answers
