"""Score a finished fold from the store."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.kinds import Kind, Status
from sas_openml._core.matrix import FitRecord
from sas_openml._core.matrix.fold import not_finite
from sas_openml._core.scenario import Scenario
from sas_openml._core.scores import ORACLE, SINGLE_BEST, SINGLE_BEST_ALL_ROWS
from sas_openml._run.fold_work import FoldWork
from sas_openml._run.judging.scoring import (
    Marks,
    constant_choice,
    judge,
    learners_seconds,
    oracle_choices,
)
from sas_openml._store import Artefact
from sas_openml._store.codecs import unpack_scenario

_FREE = {"status": Status.OK, "fit_seconds": 0.0, "predict_seconds": 0.0, "serve_seconds": 0.0}
_NO_MATRIX = {"status": Status.FAILED, "error": "every learner failed on this fold"}


@dataclass(frozen=True)
class Scored:
    seed: int
    label: str
    kind: Kind
    answer: Artefact = field(repr=False)
    effort: FitRecord
    """Its `serve_seconds` includes the learners that it calls."""
    marks: Marks | None = None

    @property
    def choices(self) -> Ints | None:
        return self.answer.arrays.get("choices")


class FoldResults:
    def __init__(self, work: FoldWork) -> None:
        self._work, key = work, work.filled.scenario
        self.scenario = unpack_scenario(work.store.get(key)) if key else None

    def learners(self) -> Iterator[Scored]:
        """Learners do not depend on a selector's seed, so each has one row."""
        scenario, seed = self.scenario, self._work.panel.seeds[0]
        for label, effort in self._work.filled.learners.items():
            arrays = {}
            if scenario and label in scenario.algorithms:
                arrays["choices"] = constant_choice(scenario, scenario.algorithms.index(label))
            scored = self._score(seed, label, Kind.LEARNER, Artefact(dict(effort), arrays))
            yield replace(scored, effort=effort)

    def methods(self) -> Iterator[Scored]:
        work = self._work
        kinds = {method.label: method.spec.kind for method in work.panel.methods}
        kinds[SINGLE_BEST] = Kind.SELECTOR
        if SINGLE_BEST_ALL_ROWS in (*work.hearing.keys, *work.filler.titles):
            kinds[SINGLE_BEST_ALL_ROWS] = Kind.SELECTOR
        kinds[ORACLE] = Kind.ORACLE
        for number, seed in enumerate(work.panel.seeds):
            for label, kind in kinds.items():
                yield self._score(seed, label, kind, self._answer(label, number))

    def control(self) -> Iterator[Scored]:
        panel, key = self._work.panel, self._work.hearing.control
        if key and panel.control:
            yield self._score(
                panel.seeds[0], panel.control.label, Kind.CONTROL, self._work.store.get(key)
            )

    def at_weight(self, scored: Scored, weight: float) -> Scored:
        """Return how a selector would have fared, had it added `weight` x price to its scores."""
        expected: Floats = scored.answer.arrays["expected"]
        choices = (expected + weight * np.array(self._work.filled.prices)).argmin(axis=1)
        answer = Artefact(
            scored.answer.meta, {"choices": choices if weight else scored.answer.arrays["choices"]}
        )
        return self._score(scored.seed, scored.label, scored.kind, answer)

    def _answer(self, label: str, seed_number: int) -> Artefact:
        scenario = self.scenario
        if scenario is None:
            return Artefact(_NO_MATRIX)
        single_best = {"choices": constant_choice(scenario, scenario.single_best)}
        if label == SINGLE_BEST:
            return Artefact(_FREE, single_best)
        if label == ORACLE:
            return Artefact(_FREE, {"choices": oracle_choices(scenario)})
        stored = self._work.store.get(self._work.hearing.keys[label][seed_number])
        if label == SINGLE_BEST_ALL_ROWS:
            return Artefact(stored.meta, {**stored.arrays, **single_best})
        return stored

    def _score(self, seed: int, label: str, kind: Kind, answer: Artefact) -> Scored:
        scenario, effort = self.scenario, FitRecord(**answer.meta)
        if effort.status is not Status.OK or scenario is None:
            return Scored(seed, label, kind, answer, effort)
        choices, predictions = answer.arrays.get("choices"), answer.arrays.get("predictions")
        uses_features = kind is not Kind.LEARNER and label not in (SINGLE_BEST, ORACLE)
        schedule = answer.meta.get("schedule", ()) if uses_features else None
        marks = judge(
            scenario,
            self._work.terms.loss,
            choices=choices,
            predictions=predictions,
            schedule=schedule,
        )
        if not math.isfinite(marks.metrics["cost"]):
            return Scored(seed, label, kind, answer, not_finite(scenario))
        if label != SINGLE_BEST_ALL_ROWS and effort.serve_seconds is not None:
            learners, called = self._work.filled.learners, answer.arrays.get("called")
            seconds = effort.serve_seconds + learners_seconds(scenario, learners, choices, called)
            effort = effort.model_copy(update={"serve_seconds": seconds})
        return Scored(seed, label, kind, answer, effort, marks)


def choices_table(scenario: Scenario, methods: list[Scored]) -> pd.DataFrame:
    test, labels = scenario.test, [*dict.fromkeys(scored.label for scored in methods)]

    def columns(scored: Scored, marks: Marks) -> dict[str, Any]:
        choices = np.full(len(test.X), -1) if scored.choices is None else scored.choices
        return {
            "seed": scored.seed,
            "method": pd.Categorical.from_codes(
                np.full(len(test.X), labels.index(scored.label)), labels
            ),
            "row_id": test.row_ids,
            "choice": pd.Categorical.from_codes(choices, scenario.algorithms),
            "cost": marks.costs,
        } | answers(marks.predictions)

    def answers(predictions: Floats | None) -> dict[str, Any]:
        if predictions is None or test.target is None:
            return {"prediction": np.nan, "truth": np.nan}
        if not scenario.classes:
            return {"prediction": predictions, "truth": test.target}
        codes = {"prediction": predictions.argmax(axis=1), "truth": test.target.astype(int)}
        named = {key: pd.Categorical.from_codes(codes[key], scenario.classes) for key in codes}
        names = (f"probability_{label}" for label in scenario.classes)
        return named | dict(zip(names, predictions.T, strict=True))

    return pd.concat(pd.DataFrame(columns(one, one.marks)) for one in methods if one.marks)
