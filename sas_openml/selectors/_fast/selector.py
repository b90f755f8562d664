"""Siamese Algorithm Selection that is cheap to deploy: one small encoder and its personas."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from ConfigSpace import ConfigurationSpace

from sas_openml._config.spaces import load_space, space_defaults
from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.loss import ABSOLUTE, Loss
from sas_openml.selectors._base import checked
from sas_openml.selectors._fast.lessons import draw_lessons
from sas_openml.selectors._fast.student import first_student
from sas_openml.selectors._parts.settings import (
    Count,
    Device,
    Positive,
    Seed,
    Weight,
    check_parameter_names,
)
from sas_openml.selectors._plus import SiamesePlusSelector
from sas_openml.selectors._siamese.inspection import EmbeddingSelector, Snapshots, snapshot_rows
from sas_openml.selectors._siamese.performance import best_algorithms, relative_performance
from sas_openml.selectors._siamese.personas import describe_personas

_DEFAULT = space_defaults("sas_fast")
_FEWEST_STEPS, _MOST_STEPS = 60, 5000
_CHUNK_ROWS = 256  # Small enough to stay in the processor's cache.
_DESCRIBED_ROWS, _KEPT_MEMBERS = 50_000, 20


@dataclass(kw_only=True, eq=False, repr=False)
class SiameseFastSelector(EmbeddingSelector):
    """Gives a row the algorithm of the personas that it lies near, as taught by `sas_plus`.

    It keeps no training row, so neither its size nor its time to choose grows with them.

    Parameters
    ----------
    n_personas, embedding_size : int
    teacher : dict, optional
        Parameters of the `sas_plus` that it learns from. The encoder has the same layers.
    temperature : float
        Algorithms whose expected regrets differ by less than this count as about equally good.
    head_weight : float
        The weight of the teacher's head in the loss.
    steps : int, optional
        By default three quarters of the teacher's, between 60 and 5,000.
    batch_size, learning_rate : the optimiser.
    device : str
        Where to train; "auto" is a CUDA GPU if there is one.

    Attributes
    ----------
    personas_ : list of Persona
        Largest first. `best` is what each votes for, and `members` are up to 20 of its rows.
    """

    for_runtimes = True
    shown_personas = 12

    n_personas: Count = _DEFAULT["n_personas"]
    embedding_size: Count = _DEFAULT["embedding_size"]
    teacher: dict[str, Any] | None = None
    temperature: Positive = _DEFAULT["temperature"]
    head_weight: Weight = _DEFAULT["head_weight"]
    steps: Count | None = None
    batch_size: Count = _DEFAULT["batch_size"]
    learning_rate: Positive = _DEFAULT["learning_rate"]
    device: Device = "auto"
    random_state: Seed = None

    @classmethod
    def config_space(cls) -> ConfigurationSpace:
        return load_space("sas_fast")

    def _check_settings(self) -> None:
        super()._check_settings()
        self._teacher()._check_settings()

    def _teacher(self) -> SiamesePlusSelector:
        teacher = SiamesePlusSelector(device=self.device, random_state=self.random_state)
        check_parameter_names("sas_fast's teacher", self.teacher or {}, teacher.get_params())
        return replace(teacher, **self.teacher or {})

    @checked
    def fit(
        self,
        X: Floats,
        costs: Floats,
        *,
        target: Floats | None,
        predictions: Floats | None,
        loss: Loss,
        groups: Ints | None,
        time: Ints | None,
    ) -> Self:
        teacher = self._teacher().fit(
            X, costs, target=target, predictions=predictions, loss=loss, groups=groups, time=time
        )
        return self._learn(teacher, X, costs, target if loss == ABSOLUTE else None)

    def _learn(
        self, teacher: SiamesePlusSelector, X: Floats, costs: Floats, target: Floats | None
    ) -> Self:
        from sas_openml.selectors._fast.training import Course, teach

        rng = np.random.default_rng(self.random_state)
        self.scaler_, self.inputs_ = teacher.scaler_, teacher.inputs_
        self.inputs_used_, self.score_unit_ = teacher.inputs_used_, teacher.score_unit_
        lessons, network = draw_lessons(teacher, X, rng), teacher.networks_[0]
        start = first_student(network, lessons, self.n_personas, self.embedding_size, rng)
        course = Course(
            steps=self.steps
            or int(np.clip(0.75 * teacher.history_["step"][-1], _FEWEST_STEPS, _MOST_STEPS)),
            batch_size=self.batch_size,
            learning_rate=self.learning_rate,
            temperature=self.temperature,
            head_weight=self.head_weight,
            device=self.device,
        )
        student, self.history_ = teach(start, network, lessons, course, rng)
        favoured = np.unique(lessons.regrets.argmin(axis=1))
        self.student_ = student.always(favoured[0]) if len(favoured) == 1 else student
        self._describe(X, relative_performance(costs, target), rng)
        rows = snapshot_rows(len(X), rng)
        inputs = self.inputs_(self.scaler_(X[rows]))
        embeddings = start.encoder(inputs), self.student_.encoder(inputs)
        self.snapshots_ = Snapshots(rows, best_algorithms(costs)[rows], *embeddings)
        return self

    def _describe(self, X: Floats, performance: Floats, rng: np.random.Generator) -> None:
        """Number the personas by size, and say which training rows lie nearest to each."""
        rows = rng.permutation(len(X))[:_DESCRIBED_ROWS]
        labels = self._by_chunk(X[rows], lambda closeness: closeness.argmax(axis=1))
        order = np.argsort(-np.bincount(labels, minlength=len(self.student_.places)), stable=True)
        self.student_ = self.student_.reordered(order)
        groups = [rows[labels == label] for label in order]
        found = describe_personas(X, performance, groups, self.student_.regrets.argmin(axis=1), rng)
        self.personas_ = [replace(p, members=p.members[:_KEPT_MEMBERS].copy()) for p in found]

    def _by_chunk(self, X: Floats, answer: Callable[[Floats], Any]) -> Any:
        chunks = (X[start : start + _CHUNK_ROWS] for start in range(0, len(X), _CHUNK_ROWS))
        return np.concatenate(
            [answer(self.student_.closeness(self.inputs_(self.scaler_(x)))) for x in chunks]
        )

    @checked
    def predict_scores(self, X: Floats) -> Floats:
        scores: Floats = self._by_chunk(X, self.student_.vote)
        return scores

    @checked
    def nearest_persona(self, X: Floats) -> Ints:
        """Return each row's index in `personas_`, in shape (rows,)."""
        nearest: Ints = self._by_chunk(X, lambda closeness: closeness.argmax(axis=1))
        return nearest

    def _choices_by_k(self, X: Floats, ks: Sequence[int]) -> list[Ints]:
        def choose(closeness: Floats) -> Ints:
            places = (-closeness).argsort(axis=1).argsort(axis=1)
            votes = (self.student_.vote(np.where(places < k, closeness, -np.inf)) for k in ks)
            return np.column_stack([vote.argmin(axis=1) for vote in votes])

        return list(self._by_chunk(X, choose).T)
