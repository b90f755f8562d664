"""`single_best_all_rows`: the single best learner, fitted again on all training rows.

Under holdout and crossfit, or where rows are ordered by time, the matrix's models have not seen
all training rows. Someone who uses no selector would train on all, so that is the baseline to
beat. It is a learner's job like any other, and its predictions become a `Decision`.
"""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from sas_openml._config.entry import Entry
from sas_openml._config.experiment import Experiment
from sas_openml._core.errors import InputError
from sas_openml._core.kinds import Kind
from sas_openml._core.scenario import Scenario
from sas_openml._core.scores import SINGLE_BEST_ALL_ROWS
from sas_openml._run.answers import PendingAnswer
from sas_openml._run.learner_jobs import LearnerJob
from sas_openml._store import Artefact
from sas_openml.selectors._calls import Decision


@dataclass(frozen=True)
class PendingRefit(PendingAnswer):
    """The store has only its predictions, so one fit serves any portfolio with that single best."""

    LABEL: ClassVar[str] = SINGLE_BEST_ALL_ROWS

    @classmethod
    def under(cls, seed: int, key: str | None) -> Self:
        """Return its answer under a seed. That is the same under each."""
        return cls(cls.LABEL, Kind.SELECTOR, seed, key)

    def decision(self, stored: Artefact, scenario: Scenario) -> Decision:
        ran = np.zeros_like(scenario.test.costs, bool)  # it runs none of the matrix's models
        choices = np.full(len(ran), scenario.single_best)
        return Decision(ran, choices, stored.arrays["predictions"])


def refit_job(single_best: LearnerJob) -> LearnerJob:
    """Return the job that fits the learner of a column again, on all training rows."""
    settings = single_best.settings.on_all_rows()
    return replace(single_best, settings=settings, title=SINGLE_BEST_ALL_ROWS)


def with_default_refit(experiment: Experiment) -> Experiment:
    """Add it to the default methods, unless the protocol refits every learner anyway."""
    if "selectors" in experiment.model_fields_set or experiment.protocol == "refit":
        return experiment
    entry = Entry(name=SINGLE_BEST_ALL_ROWS, label=SINGLE_BEST_ALL_ROWS)
    return experiment.model_copy(update={"selectors": (*experiment.selectors, entry)})


def needs_refit(experiment: Experiment) -> bool:
    """Say whether a run fits it. Refuse one that asks for it and has no learners."""
    is_asked = any(entry.name == SINGLE_BEST_ALL_ROWS for entry in experiment.selectors)
    if is_asked and not (experiment.fits_learners or experiment.matrix):
        raise InputError(f"{SINGLE_BEST_ALL_ROWS} refits a learner, so it needs a task or a table.")
    if experiment.protocol == "refit":
        return False
    is_ordered = any(table.time for table in experiment.tables)
    return is_asked or is_ordered or experiment.protocol == "holdout"
