"""A fitted method with the learners that it calls. This is what a model folder's pickle holds."""

import warnings
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sas_openml._core.arrays import Floats, Ints, Mask
from sas_openml._core.errors import InputError
from sas_openml._core.task import Task, task_of
from sas_openml._estimator.explanation import Explainer
from sas_openml._estimator.probes import with_made_up_texts
from sas_openml._portfolio import Bag
from sas_openml._sources.tables.featurizer import Featurizer
from sas_openml.selectors._base import Method
from sas_openml.selectors._calls import Decision, decide

_RULED_OUT = 1e99
"""A score this large says only that its algorithm is never chosen."""


@dataclass(frozen=True)
class Model:
    """Answers encoded rows. Without learners it is a router, which only names an algorithm."""

    featurizer: Featurizer
    """Encodes new rows as the training rows were encoded."""
    method: Method
    algorithms: tuple[str, ...]
    """The names behind the method's indices."""
    probes: Floats
    """Made-up rows. While it answers them as it did when it was saved, it still works."""
    schedule: tuple[tuple[str, float], ...] = ()
    """For run times: the algorithms that run before any choice, each with its seconds."""
    learners: dict[int, Bag] = field(default_factory=dict)
    """By position in `algorithms`. A learner that is never called is not kept."""
    classes: tuple[str, ...] = ()
    """Empty for numbers. Labels that came from Python keep their type."""
    explainer: Explainer | None = None
    rows_id: str = ""
    """A hash of the rows that its learners were fitted on."""

    @property
    def is_router(self) -> bool:
        """Whether its algorithms are the user's to run."""
        return not self.learners

    @property
    def task(self) -> Task:
        """What its learners predict."""
        return task_of(self.classes)

    @property
    def goes_by_segment(self) -> bool:
        """Whether the method reads each row's segment, which is then the first feature."""
        return self.method.uses_segments

    @property
    def called(self) -> list[str]:
        """The algorithms that the method or the schedule may ever run."""
        chosen = [self.algorithms[index] for index in self.may_choose()]
        scheduled = [algorithm for algorithm, _ in self.schedule]
        return list(dict.fromkeys(chosen + scheduled))

    def may_choose(self) -> list[int]:
        """Return the positions in `algorithms` of those that the method ever calls."""
        return list(np.flatnonzero(self.method.may_call()).tolist())

    def choices(self, X: Floats) -> Ints:
        """Return a position in `algorithms` for each row, without running any learner."""
        if not len(X):
            return np.arange(0)
        if self.method.is_combiner:
            return self._heaviest_learners(X)
        choices = np.asarray(self._decision(X).choices)
        if self.goes_by_segment:
            self._warn_of_unknown_segments(choices[np.isnan(X[:, 0])])
        return choices

    def chosen_names(self, X: Floats) -> NDArray[np.str_]:
        """Return the name of each row's algorithm."""
        return np.array(self.algorithms)[self.choices(X)]

    def answers(self, X: Floats) -> tuple[Floats, Ints | None]:
        """Return the learners' predictions for the rows, and the choices if a selector made any."""
        if self.method.is_combiner:
            return self._combined(X), None
        choices = self.choices(X)
        predictions = np.zeros((len(X), *self.task.shape))
        for index in np.unique(choices).tolist():
            is_its_row = choices == index
            predictions[is_its_row] = self.learners[index].predict(X[is_its_row])
        return predictions, choices

    def table(self, X: Floats, explained: bool = False) -> pd.DataFrame:
        """Return the answers for the rows as the `predict` command writes them."""
        if explained and self.is_router:
            raise InputError("--explain is for a model with learners, and this one is a router.")
        if self.is_router:
            return self._routes(X)
        if explained and not len(X):  # only an answer shows which columns the method can fill
            return self.table(self.probes[:1], explained).iloc[:0]
        predictions, choices = self.answers(X)
        labels = np.array(self.algorithms)
        table = pd.DataFrame(self.task.columns(predictions))
        if choices is not None:
            table.insert(1, "learner", labels[choices])
        if explained and self.explainer:
            reasons = self.explainer.columns(self.method, X, choices, labels, self.classes)
            table = table.assign(**reasons)
        return table

    def probe(self) -> Floats:
        """Return its answers to the probes, in the form that shows a change soonest.

        That is a router's scores, and otherwise the predictions and each learner's own.
        """
        X = with_made_up_texts(self.probes, self.featurizer)
        if not self.is_router:
            predictions, _ = self.answers(X)
            of_learners = [learner.predict(X) for learner in self.learners.values()]
            return np.stack([predictions, *of_learners])
        decision = self._decision(X)
        if decision.scores is None:
            return decision.ran.astype(np.float64)
        return np.where(np.abs(decision.scores) < _RULED_OUT, decision.scores, 0)

    def _decision(self, X: Floats) -> Decision:
        if not self.goes_by_segment:
            return decide(self.method, X)
        segments = np.nan_to_num(X[:, 0], nan=-1).astype(np.int64)
        return decide(self.method, X, segments=segments)

    def _heaviest_learners(self, X: Floats) -> Ints:
        weights = self.method.explain(X).weights
        if weights is None:
            raise InputError(
                f"{type(self.method).__name__} blends learners, and chooses none. "
                "Fit a selector, such as sas_fast."
            )
        return np.asarray(weights.argmax(axis=1))

    def _combined(self, X: Floats) -> Floats:
        """Return a combiner's predictions. Each learner runs only on the rows that need it."""
        shape = self.task.shape
        if not len(X):
            return np.zeros((0, *shape))
        # What stands where a learner has not run must be a valid probability too.
        unread = 1 / max(len(self.classes), 1)
        predictions = np.full((len(X), len(self.algorithms), *shape), unread)

        def run_learners(wanted: Mask) -> None:
            for index in np.flatnonzero(wanted.any(axis=0)).tolist():
                rows = wanted[:, index]
                predictions[rows, index] = self.learners[index].predict(X[rows])

        decision = decide(self.method, X, predictions, fill=run_learners)
        return np.asarray(decision.predictions)

    def _routes(self, X: Floats) -> pd.DataFrame:
        table = pd.DataFrame({"algorithm": self.chosen_names(X)})
        for number, (algorithm, seconds) in enumerate(self.schedule, 1):
            table[f"schedule_{number}"] = algorithm
            table[f"schedule_{number}_seconds"] = seconds
        return table

    def _warn_of_unknown_segments(self, their_choices: Ints) -> None:
        if not len(their_choices):
            return
        segment = self.featurizer.types.kept[0].name
        names = ", ".join(self.algorithms[index] for index in np.unique(their_choices))
        text = f"Rows without a known {segment!r} cannot be routed by it, and go to {names}."
        warnings.warn(text, stacklevel=5)  # the caller of `Router.choose`
