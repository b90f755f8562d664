"""Score a finished fold from the store."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from sas_openml._bench.fold_work import FoldWork
from sas_openml._bench.scoring import Verdict, constant_choice, judge, oracle_choices
from sas_openml._core.arrays import Ints
from sas_openml._core.kinds import Kind
from sas_openml._core.scenario import Scenario
from sas_openml._core.scores import ORACLE, SINGLE_BEST, SINGLE_BEST_ALL_ROWS
from sas_openml._store import Artefact
from sas_openml._store.codecs import unpack_scenario

_FREE = {"status": "ok", "fit_seconds": 0.0, "predict_seconds": 0.0}
_NO_MATRIX = {"status": "failed", "error": "every learner failed on this fold"}


@dataclass(frozen=True)
class Scored:
    seed: int
    label: str
    kind: Kind | str
    meta: dict[str, Any] = field(repr=False)
    choices: Ints | None = None
    verdict: Verdict | None = None


class FoldResults:
    def __init__(self, work: FoldWork) -> None:
        self._work = work
        self.scenario = unpack_scenario(work.store.get(work.scenario)) if work.scenario else None

    def learners(self) -> Iterator[Scored]:
        """Learners do not depend on a selector's seed, so each has one row."""
        work, scenario = self._work, self.scenario
        algorithms = scenario.algorithms if scenario else ()
        for label in work.learners or algorithms:
            meta = work.store.get(work.learners[label]).meta if work.learners else {"status": "ok"}
            arrays = {}
            if scenario and label in algorithms:
                arrays["choices"] = constant_choice(scenario, algorithms.index(label))
            yield self._score(work.experiment.seed, label, "learner", Artefact(meta, arrays))

    def methods(self) -> Iterator[Scored]:
        work = self._work
        labels = [method.entry.label for method in work.applicable_methods]
        labels += [SINGLE_BEST, *[SINGLE_BEST_ALL_ROWS] * work.refits_single_best, ORACLE]
        for number, seed in enumerate(work.experiment.seeds):
            for label in labels:
                kind = work.lineup.records[label].kind
                yield self._score(seed, label, kind, self._answer(label, number))

    def control(self) -> Iterator[Scored]:
        work = self._work
        if work.control and work.lineup.control:
            label = work.lineup.control.entry.label
            yield self._score(work.experiment.seed, label, "control", work.store.get(work.control))

    def _answer(self, label: str, seed_number: int) -> Artefact:
        scenario = self.scenario
        if scenario is None:
            return Artefact(_NO_MATRIX)
        single_best = {"choices": constant_choice(scenario, scenario.single_best)}
        if label == SINGLE_BEST:
            return Artefact(_FREE, single_best)
        if label == ORACLE:
            return Artefact(_FREE, {"choices": oracle_choices(scenario)})
        stored = self._work.store.get(self._work.methods[label][seed_number])
        if label == SINGLE_BEST_ALL_ROWS:
            return Artefact(stored.meta, {**stored.arrays, **single_best})
        return stored

    def _score(self, seed: int, label: str, kind: str, answer: Artefact) -> Scored:
        if answer.meta["status"] != "ok" or self.scenario is None:
            return Scored(seed, label, kind, answer.meta)
        choices, predictions = answer.arrays.get("choices"), answer.arrays.get("predictions")
        verdict = judge(self.scenario, choices=choices, predictions=predictions)
        return Scored(seed, label, kind, answer.meta, choices, verdict)


def choices_table(scenario: Scenario, methods: list[Scored]) -> pd.DataFrame:
    test = scenario.test
    labels = [*dict.fromkeys(scored.label for scored in methods)]
    return pd.concat(
        pd.DataFrame(
            {
                "seed": scored.seed,
                "method": pd.Categorical.from_codes(
                    np.full(len(test.X), labels.index(scored.label)), labels
                ),
                "row_id": test.row_ids,
                "choice": pd.Categorical.from_codes(
                    np.full(len(test.X), -1) if scored.choices is None else scored.choices,
                    scenario.algorithms,
                ),
                "cost": scored.verdict.costs,
                "prediction": np.nan if test.target is None else scored.verdict.predictions,
                "truth": np.nan if test.target is None else test.target,
            }
        )
        for scored in methods
        if scored.verdict
    )
