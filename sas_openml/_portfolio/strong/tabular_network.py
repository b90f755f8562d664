"""The `tabular_network` learner: what its `perceptron` sees, and how long it trains on which rows.

A network first trains on some rows while others are watched. From its best check, it then trains a
little on all rows.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sas_openml._core.arrays import Floats
from sas_openml._core.numpy_loop import CHECKS, Schedule
from sas_openml._portfolio import prices
from sas_openml._portfolio.learner import Predictor, Refitted
from sas_openml._portfolio.protocols import Parts
from sas_openml._portfolio.sample import Sample
from sas_openml._portfolio.strong.base import StrongLearner
from sas_openml._portfolio.strong.inputs import NumericInputs
from sas_openml._portfolio.strong.perceptron import Weights
from sas_openml._portfolio.strong.perceptron_training import checkpoints

_MOST_LABELS = 200
"""A label costs only one row of the first matrix, so many can have their own."""
_QUANTILES = 33
"""A number's rank is interpolated between so many, which keeps the model small."""
_RANK_RANGE = 3.5
"""Ranks that are spread evenly over this range have a standard deviation of about 1."""
_MOST_WHITENED = 500
"""Decorrelating takes time by the cube of the columns."""
_STOPPING_SHARE = 0.15
"""Less than other learners set aside, since the last stage learns those rows only briefly."""
_CHECK_ROWS = 1500
"""They are predicted at every check, so more would cost a good part of the training's time."""
_PATIENCE = 8
"""Training stops this many checks after its best, which is a third of them all."""
_TOLERANCE = 1.003
"""A later check that is about as good wins: it has had smaller steps."""
_FINISHING_SHARE = 0.25
"""How long a network goes on with all rows, as a share of its epochs until it was stopped."""


@dataclass(frozen=True, eq=False)
class _Views:
    """Gives the numbers as ranks, then decorrelated, then as `inputs` has them with the labels."""

    inputs: NumericInputs
    ranks: list[tuple[Floats, Floats]]
    """For each number: some of its values, and their ranks."""
    basis: Floats
    """The matrix that decorrelates the numbers."""

    @classmethod
    def learn(cls, sample: Sample) -> Self:
        inputs = NumericInputs.learn(sample, _MOST_LABELS)
        numbers = inputs(sample.X)[:, : inputs.n_numbers]
        quantiles = np.quantile(numbers, np.linspace(0, 1, _QUANTILES), axis=0)
        ranks = [_values_and_ranks(column) for column in quantiles.T]
        return cls(inputs, ranks, _magnifying_basis(numbers))

    def __call__(self, X: Floats) -> Floats:
        plain = self.inputs(X)
        ranked = [
            np.interp(plain[:, position], values, ranks)
            for position, (values, ranks) in enumerate(self.ranks)
        ]
        decorrelated = plain[:, : len(self.basis)] @ self.basis
        return np.column_stack([*ranked, decorrelated, plain])

    @property
    def row_seconds(self) -> float:
        return self.inputs.row_seconds + 20 * prices.CELL * len(self.ranks)


def _values_and_ranks(quantiles: Floats) -> tuple[Floats, Floats]:
    """Return the distinct ones of a column's quantiles, each with its centred mid-rank."""
    values, counts = np.unique(quantiles, return_counts=True)
    shares = (counts.cumsum() - counts / 2) / _QUANTILES
    return values, _RANK_RANGE * (shares - 0.5)


def _magnifying_basis(numbers: Floats) -> Floats:
    """Return the principal axes, scaled so that the faint ones stand out.

    Gradients are slow to find small differences between correlated columns, and these are those.
    """
    centred = (numbers - numbers.mean(axis=0))[:, :_MOST_WHITENED]
    variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
    floor = max(10 / len(centred), 1e-3)  # on few rows, a faint axis is only noise
    whitening = axes * (variances + floor) ** -0.5
    # The strong axes are damped, since the plain inputs show them well enough.
    return np.asarray(whitening / (1 + 10 * variances))


@dataclass(frozen=True, eq=False)
class _Networks:
    """The mean of some networks."""

    views: _Views
    members: tuple[Weights, ...]

    def predict(self, X: Floats) -> Floats:
        inputs = self.views(X)
        answers = [member.predict(inputs) for member in self.members]
        return np.asarray(np.mean(answers, axis=0))

    @property
    def row_seconds(self) -> float:
        member = self.members[0]
        each = prices.of_layers(member.matrices) + 2 * prices.CELL * len(member.gains)
        return self.views.row_seconds + len(self.members) * each


@dataclass(frozen=True)
class _History:
    """A network at each check of its training, and its misfit on rows that it did not train on."""

    weights: list[Weights]
    misfits: Floats


class TabularNetwork(StrongLearner):
    """A network on periodic inputs."""

    name = "tabular_network"

    def fit_scaled(self, sample: Sample) -> Predictor:
        stages = self._stages(sample)
        train, check = sample.stopping_split(_STOPPING_SHARE)
        history = stages.watched(train, check)
        return stages.finished([history], sample)

    def refit_scaled(self, sample: Sample, parts: Parts) -> Refitted:
        """Let each inner network go on to learn all rows, since one depends much on its seed."""
        stages = self._stages(sample)
        histories = [stages.watched(seen, unseen) for seen, unseen in sample.seen_and_unseen(parts)]
        # To stop where its own unseen rows do best would flatter one, so the others say where.
        total_misfits = sum(history.misfits for history in histories)
        inner = []
        for history in histories:
            best_for_others = _best_check(total_misfits - history.misfits)
            inner.append(_Networks(stages.views, (history.weights[best_for_others],)))
        return Refitted(inner, stages.finished(histories, sample))

    def _stages(self, sample: Sample) -> "_Stages":
        settings = self.settings
        hidden_sizes = [self._width(sample.n_rows)] * settings["layers"]
        n_outputs = sample.n_classes if self.has_classes else 1
        schedule = Schedule(
            epochs=settings["epochs"],
            most_steps=settings["most_steps"],
            learning_rate=settings["learning_rate"],
        )
        rng = np.random.default_rng(sample.seed)
        sizes = [*hidden_sizes, n_outputs]
        return _Stages(_Views.learn(sample), sizes, schedule, settings["weight_decay"], rng)

    def _width(self, n_rows: int) -> int:
        width: int = self.settings["width"]
        if "width" in self.chosen:
            return width
        # Few rows gain nothing by a wide network. This is 64 up to 9,800 rows, and 128 at 30,000.
        enough = 16 * round(n_rows**0.5 / 22)
        return min(width, max(64, enough))


@dataclass(frozen=True)
class _Stages:
    """The two stages of training, for any number of networks of one shape."""

    views: _Views
    sizes: list[int]
    """Of the hidden layers and the outputs."""
    schedule: Schedule
    weight_decay: float
    rng: np.random.Generator

    def watched(self, train: Sample, check: Sample) -> _History:
        """Train a new network until the `check` rows have stopped gaining."""
        check = check.at_most(_CHECK_ROWS)
        train_inputs = self._inputs(train)
        check_inputs = self._inputs(check)
        n_ranks = len(self.views.ranks)
        n_decorrelated = len(self.views.basis)
        start = Weights.untrained(
            n_waved=n_ranks,
            n_muted=n_ranks + n_decorrelated,
            sizes=[train_inputs.shape[1], *self.sizes],
            rng=self.rng,
        )
        weights: list[Weights] = []
        misfits: list[float] = []
        trained = checkpoints(
            start, train_inputs, train, self.schedule, self.weight_decay, self.rng
        )
        for checkpoint in trained:
            weights.append(checkpoint)
            misfits.append(check.misfit(checkpoint.predict(check_inputs)))
            checks_since_best = len(misfits) - 1 - _best_check(np.array(misfits))
            if checks_since_best >= _PATIENCE:
                break
        # The last check stands for those that were not reached, so that histories can be added up.
        n_missing = CHECKS - len(weights)
        weights += [weights[-1]] * n_missing
        misfits += [misfits[-1]] * n_missing
        return _History(weights, np.array(misfits))

    def finished(self, histories: list[_History], sample: Sample) -> _Networks:
        """Take the networks where together they did best, and train each a little on all rows."""
        best = _best_check(np.sum([history.misfits for history in histories], axis=0))
        schedule = self.schedule.shortened(_FINISHING_SHARE * (best + 1) / CHECKS)
        inputs = self._inputs(sample)
        members = []
        for history in histories:
            start = history.weights[best]
            *_, last = checkpoints(start, inputs, sample, schedule, self.weight_decay, self.rng)
            members.append(last)
        return _Networks(self.views, tuple(members))

    def _inputs(self, sample: Sample) -> Floats:
        return self.views(sample.X).astype(np.float32)


def _best_check(misfits: Floats) -> int:
    """Return the last check that is about as good as the best. One that diverged is the worst."""
    comparable = np.nan_to_num(misfits, nan=np.inf, posinf=np.inf).clip(0)
    is_good = comparable <= _TOLERANCE * comparable.min()
    return int(np.flatnonzero(is_good)[-1])
