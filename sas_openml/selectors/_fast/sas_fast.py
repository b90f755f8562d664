"""`sas_fast`: a selector that is cheap to deploy, with one small encoder and its personas.

`_fit` numbers the steps. The `sas_plus` that it learns from is its *teacher*.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.scenario import Rows
from sas_openml.selectors._base import FROM_SPACE, parameters
from sas_openml.selectors._checks import (
    Count,
    Device,
    Positive,
    Seed,
    Weight,
    check_parameter_names,
)
from sas_openml.selectors._diagnostics import EmbeddingSelector, Snapshots
from sas_openml.selectors._explanation import Explanation
from sas_openml.selectors._fast.distillation import Lessons, first_student, lessons_of
from sas_openml.selectors._fast.student import Student
from sas_openml.selectors._performance import cost_performance
from sas_openml.selectors._personas import Personas, describe_personas
from sas_openml.selectors._plus.sas_plus import SiamesePlusSelector
from sas_openml.selectors._scaling import chunks

# It starts from a trained network, so it needs fewer steps than the teacher took.
_SHARE_OF_STEPS = 0.75
_FEWEST_STEPS = 60
_MOST_STEPS = 5000
_CHUNK_ROWS = 256  # Their closeness to all personas stays in the processor's cache.
_DESCRIBED_ROWS = 50_000  # enough to tell each persona's share
_KEPT_MEMBERS = 20  # of each persona, so that the selector does not grow with the rows


@parameters("sas_fast")
class SiameseFastSelector(EmbeddingSelector):
    """Gives a row the algorithm of the personas that it lies near, as taught by `sas_plus`.

    Neither its size nor its time to choose grows with the training rows.

    Parameters
    ----------
    n_personas, embedding_size : int
        How many personas vote, and in how many dimensions at most they lie.
    teacher : dict, optional
        Parameters of the `sas_plus` that it learns from. The encoder has the same layers.
    temperature : float
        Algorithms whose expected regrets differ by less than this count as about equally good.
    head_weight : float
        How much it counts in the loss to predict what the teacher's networks do.
    steps : int, optional
        By default three quarters of the teacher's, between 60 and 5,000.
    batch_size, learning_rate : numbers
        The optimiser.
    device : str
        Where to train; "auto" is a CUDA GPU if there is one.

    Attributes
    ----------
    personas_ : list of Persona
        Largest first. `best` is what each votes for, and `members` are up to 20 of its rows.
    """

    fit_inputs = ("target", "predictions", "groups", "time")
    for_runtimes = True
    shown_personas = 12

    n_personas: Count = FROM_SPACE
    embedding_size: Count = FROM_SPACE
    teacher: dict[str, Any] | None = None
    temperature: Positive = FROM_SPACE
    head_weight: Weight = FROM_SPACE
    steps: Count | None = None
    batch_size: Count = FROM_SPACE
    learning_rate: Positive = FROM_SPACE
    device: Device = "auto"
    random_state: Seed = None

    def _check_settings(self) -> None:
        super()._check_settings()
        self._teacher()._check_settings()

    def _teacher(self) -> SiamesePlusSelector:
        teacher = SiamesePlusSelector(device=self.device)
        changes: dict[str, Any] = {"random_state": self.random_state} | (self.teacher or {})
        check_parameter_names("sas_fast's teacher", changes, teacher.get_params())
        return replace(teacher, **changes)

    def _fit(self, rows: Rows) -> None:
        rng = np.random.default_rng(self.random_state)

        # 1. The teacher is fitted, and answers the training rows and some like them.
        teacher = self._teacher()
        teacher._learn(rows, np.random.default_rng(teacher.random_state))
        self.scaler_ = teacher.scaler_
        self.inputs_ = teacher.inputs_
        self.inputs_used_ = teacher.inputs_used_
        self.score_unit_ = teacher.score_unit_
        lessons = lessons_of(teacher, rows.X, rng)

        # 2. One of its networks becomes the encoder, and clusters in that become the personas.
        start = first_student(lessons, self.n_personas, self.embedding_size, rng)

        # 3. Both move until their vote chooses as the teacher does.
        self.student_ = self._train(start, lessons, teacher.history_["step"][-1], rng)
        favoured = np.unique(lessons.regrets.argmin(axis=1))
        if len(favoured) == 1:  # The teacher keeps to one algorithm, so any other would be noise.
            self.student_ = self.student_.always(favoured[0])

        # The rest changes no choice.
        self._set_personas(rows, rng)
        self.snapshots_ = Snapshots.take(
            rows.X,
            rows.costs,
            first=lambda X: start.encoder(self._inputs(X)),
            last=lambda X: self.student_.encoder(self._inputs(X)),
            rng=rng,
        )

    def _train(
        self, start: Student, lessons: Lessons, teacher_steps: float, rng: np.random.Generator
    ) -> Student:
        """Return the trained student, and set `history_`."""
        from sas_openml.selectors._fast.student_training import Settings, StudentTrainer

        usual_steps = int(np.clip(_SHARE_OF_STEPS * teacher_steps, _FEWEST_STEPS, _MOST_STEPS))
        settings = Settings(
            steps=self.steps or usual_steps,
            batch_size=self.batch_size,
            learning_rate=self.learning_rate,
            temperature=self.temperature,
            head_weight=self.head_weight,
        )
        student, losses = StudentTrainer(start, lessons, settings, self.device).train(rng)
        self.history_ = {"step": list(losses), "loss": list(losses.values())}
        return student

    def _set_personas(self, rows: Rows, rng: np.random.Generator) -> None:
        """Number the personas by size, and describe the training rows that lie nearest to each."""
        sample = rng.permutation(len(rows.X))[:_DESCRIBED_ROWS]
        nearest = self._nearest(rows.X[sample])
        sizes = np.bincount(nearest, minlength=len(self.student_.places))
        by_size = np.argsort(-sizes, stable=True)
        self.student_ = self.student_.reordered(by_size)

        groups = [sample[nearest == persona] for persona in by_size]
        best = self.student_.regrets.argmin(axis=1)
        personas = describe_personas(rows, cost_performance(rows), groups, best)
        self.personas_ = Personas(
            replace(persona, members=persona.members[:_KEPT_MEMBERS].copy()) for persona in personas
        )

    def predict_scores(self, X: ArrayLike) -> Floats:
        """Return rows x algorithms scores for rows x features `X`. Lower is better."""
        by_chunk = self._closeness(self._known_features(X))
        return np.concatenate([self.student_.vote(closeness) for closeness in by_chunk])

    def nearest_persona(self, X: ArrayLike) -> Ints:
        """Return the index in `personas_` of the one with the most say in each row's vote."""
        return self._nearest(self._known_features(X))

    def explain(self, X: ArrayLike) -> Explanation:
        """Name each row's `nearest_persona`."""
        return Explanation(personas=self.nearest_persona(X))

    def _inputs(self, X: Floats) -> Floats:
        return self.inputs_(self.scaler_(X))

    def _closeness(self, X: Floats) -> Iterator[Floats]:
        """Yield rows x personas closeness for some rows at a time."""
        for part in chunks(X, _CHUNK_ROWS):
            yield self.student_.closeness(self._inputs(part))

    def _nearest(self, X: Floats) -> Ints:
        return np.concatenate([closeness.argmax(axis=1) for closeness in self._closeness(X)])

    def _choices_by_k(self, X: Floats, ks: Sequence[int]) -> list[Ints]:
        closeness = np.concatenate(list(self._closeness(X)))
        ranks = (-closeness).argsort(axis=1).argsort(axis=1)
        among_nearest = [np.where(ranks < k, closeness, -np.inf) for k in ks]
        return [self.student_.vote(near).argmin(axis=1) for near in among_nearest]
