"""Siamese Algorithm Selection that is cheap to deploy: one small encoder and its personas."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.loss import ABSOLUTE, Loss
from sas_openml.selectors._base import FROM_SPACE, checked, parameters
from sas_openml.selectors._calls import TrainingData, train
from sas_openml.selectors._checks import (
    Count,
    Device,
    Positive,
    Seed,
    Weight,
    check_parameter_names,
)
from sas_openml.selectors._embedding import EmbeddingSelector, Snapshots, snapshot_rows
from sas_openml.selectors._fast.student import distillation_data, first_student
from sas_openml.selectors._personas import describe_personas
from sas_openml.selectors._plus.selector import SiamesePlusSelector
from sas_openml.selectors._scaling import chunks
from sas_openml.selectors._siamese.performance import best_algorithms, relative_performance

_FEWEST_STEPS, _MOST_STEPS = 60, 5000
_CHUNK_ROWS = 256  # Small enough to stay in the processor's cache.
_DESCRIBED_ROWS, _KEPT_MEMBERS = 50_000, 20


@parameters("sas_fast")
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
        from sas_openml.selectors._fast.training import StudentTrainer

        teacher = self._teacher()
        train(teacher, TrainingData(X, costs, target, predictions, loss, None, groups, time))
        rng = np.random.default_rng(self.random_state)
        self.scaler_, self.inputs_ = teacher.scaler_, teacher.inputs_
        self.inputs_used_, self.score_unit_ = teacher.inputs_used_, teacher.score_unit_
        data = distillation_data(teacher, X, rng)
        start = first_student(teacher.networks_[0], data, self.n_personas, self.embedding_size, rng)
        steps = int(np.clip(0.75 * teacher.history_["step"][-1], _FEWEST_STEPS, _MOST_STEPS))
        trainer = StudentTrainer(self, start, data)
        student = trainer.train(self.steps or steps, rng)
        self._keep_history(trainer.history)
        favoured = np.unique(data.regrets.argmin(axis=1))
        self.student_ = student.always(favoured[0]) if len(favoured) == 1 else student
        self._describe(X, relative_performance(costs, target if loss == ABSOLUTE else None), rng)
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
        inputs = (self.inputs_(self.scaler_(part)) for part in chunks(X, _CHUNK_ROWS))
        return np.concatenate([answer(self.student_.closeness(part)) for part in inputs])

    @checked
    def predict_scores(self, X: Floats) -> Floats:
        return np.asarray(self._by_chunk(X, self.student_.vote))

    @checked
    def nearest_persona(self, X: Floats) -> Ints:
        """Return each row's index in `personas_`, in shape (rows,)."""
        return np.asarray(self._by_chunk(X, lambda closeness: closeness.argmax(axis=1)))

    def _choices_by_k(self, X: Floats, ks: Sequence[int]) -> list[Ints]:
        def choose(closeness: Floats) -> Ints:
            places = (-closeness).argsort(axis=1).argsort(axis=1)
            votes = (self.student_.vote(np.where(places < k, closeness, -np.inf)) for k in ks)
            return np.column_stack([vote.argmin(axis=1) for vote in votes])

        return list(self._by_chunk(X, choose).T)
