"""The network of the `strong` portfolio: what it sees, and how long it trains on which rows."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from sas_openml._core.arrays import Floats
from sas_openml._portfolio import prices
from sas_openml._portfolio.learner import Parts, Predictor, Refitted, Sample
from sas_openml._portfolio.strong.base import StrongLearner
from sas_openml._portfolio.strong.linear import NumericInputs
from sas_openml._portfolio.strong.perceptron import CHECKS, Schedule, Weights, training

_QUANTILES = 33
_MOST_WHITENED = 500
_CHECK_ROWS = 1500
_PATIENCE = 7
_TOLERANCE = 1.003
"""A later check that is about as good wins: it has had smaller steps."""
_FINISHING_SHARE = 0.25
"""How long a network goes on with all rows, as a share of its epochs until it was stopped."""


@dataclass(frozen=True, eq=False)
class _Views:
    """Gives the numbers as ranks, then decorrelated, then as `inputs` has them with the labels."""

    inputs: NumericInputs
    ranks: list[tuple[Floats, Floats]]
    basis: Floats

    @classmethod
    def learn(cls, sample: Sample) -> Self:
        inputs = NumericInputs.learn(sample, 200)
        numbers, ranks = inputs(sample.X)[:, : len(inputs.numbers)], []
        for quantiles in np.quantile(numbers, np.linspace(0, 1, _QUANTILES), axis=0).T:
            values, counts = np.unique(quantiles, return_counts=True)
            ranks.append((values, 3.5 * ((counts.cumsum() - counts / 2) / _QUANTILES - 0.5)))
        # Gradients are slow to find small differences between correlated columns: magnify those.
        centred = (numbers - numbers.mean(axis=0))[:, :_MOST_WHITENED]
        variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
        floor = max(10 / len(centred), 1e-3)
        return cls(inputs, ranks, axes * (variances + floor) ** -0.5 / (1 + 10 * variances))

    def __call__(self, X: Floats) -> Floats:
        plain = self.inputs(X)
        ranked = [np.interp(plain[:, at], *knots) for at, knots in enumerate(self.ranks)]
        return np.column_stack([*ranked, plain[:, : len(self.basis)] @ self.basis, plain])


@dataclass(frozen=True, eq=False)
class _Networks:
    """The mean of some networks."""

    views: _Views
    members: tuple[Weights, ...]

    def predict(self, X: Floats) -> Floats:
        viewed = self.views(X)
        return np.asarray(np.mean([member.predict(viewed) for member in self.members], axis=0))

    @property
    def row_seconds(self) -> float:
        viewing = self.views.inputs.row_seconds + 20 * prices.CELL * len(self.views.ranks)
        one = self.members[0]
        each = prices.of_layers(one.matrices) + 2 * prices.CELL * len(one.gains)
        return viewing + len(self.members) * each


@dataclass(frozen=True)
class _History:
    """A network at each check of its training, and its misfit on rows that it did not train on."""

    weights: list[Weights]
    misfits: Floats


class TabularNetwork(StrongLearner, name="tabular_network"):
    """A network on periodic inputs."""

    def fit_scaled(self, sample: Sample, **settings: Any) -> Predictor:
        trainer = self._trainer(sample, settings)
        history = trainer.watched(*sample.stopping_split(0.15))
        return trainer.finished([history], sample)

    def refit_scaled(self, sample: Sample, parts: Parts, **settings: Any) -> Refitted:
        """One network depends much on its seed, so each inner one goes on to learn all rows."""
        trainer = self._trainer(sample, settings)
        histories = [trainer.watched(seen, unseen) for seen, unseen in sample.sides(parts)]
        # To stop where its own unseen rows do best would flatter one, so the others say where.
        total = sum(history.misfits for history in histories)
        stopped = [history.weights[_best_check(total - history.misfits)] for history in histories]
        inner = [_Networks(trainer.views, (weights,)) for weights in stopped]
        return Refitted(inner, trainer.finished(histories, sample))

    def _trainer(self, sample: Sample, settings: dict[str, Any]) -> "_Trainer":
        width = settings["width"]
        if "width" not in self.chosen:  # few rows gain nothing by a wide one
            width = min(width, max(64, 16 * round(len(sample.y) ** 0.5 / 22)))
        n_outputs = sample.n_classes if self.has_classes else 1
        schedule = Schedule(
            settings["epochs"],
            settings["most_steps"],
            settings["learning_rate"],
            settings["weight_decay"],
        )
        sizes = [width] * settings["layers"] + [n_outputs]
        return _Trainer(_Views.learn(sample), sizes, schedule, np.random.default_rng(sample.seed))


@dataclass(frozen=True)
class _Trainer:
    views: _Views
    sizes: list[int]
    """Of the hidden layers and the outputs."""
    schedule: Schedule
    rng: np.random.Generator

    def watched(self, train: Sample, check: Sample) -> _History:
        """Train a new network until the `check` rows have stopped gaining."""
        train = self._viewed(train)
        check = self._viewed(check.at_most(_CHECK_ROWS))
        n_ranks = len(self.views.ranks)
        n_muted = n_ranks + len(self.views.basis)
        start = Weights.untrained(n_ranks, n_muted, [train.X.shape[1], *self.sizes], self.rng)
        kept: list[Weights] = []
        misfits: list[float] = []
        for weights in training(start, train, self.schedule, self.rng):
            kept.append(weights)
            misfits.append(check.misfit(weights.predict(check.X)))
            if len(misfits) - _best_check(np.array(misfits)) > _PATIENCE + 1:
                break
        missing = CHECKS - len(kept)
        return _History(kept + kept[-1:] * missing, np.array(misfits + misfits[-1:] * missing))

    def finished(self, histories: list[_History], sample: Sample) -> _Networks:
        """Take the networks where together they did best, and train each a little on all rows."""
        best = _best_check(np.sum([history.misfits for history in histories], axis=0))
        share = _FINISHING_SHARE * (best + 1) / CHECKS
        schedule = replace(
            self.schedule,
            epochs=share * self.schedule.epochs,
            most_steps=share * self.schedule.most_steps,
        )
        viewed = self._viewed(sample)
        members = []
        for history in histories:
            *_, last = training(history.weights[best], viewed, schedule, self.rng)
            members.append(last)
        return _Networks(self.views, tuple(members))

    def _viewed(self, sample: Sample) -> Sample:
        return replace(sample, X=self.views(sample.X).astype(np.float32))


def _best_check(misfits: Floats) -> int:
    finite = np.nan_to_num(misfits, nan=np.inf, posinf=np.inf).clip(0)
    return int(np.flatnonzero(finite <= _TOLERANCE * finite.min())[-1])
