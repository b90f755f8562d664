"""A perceptron whose inputs include sine waves, and its training by AdamW.

It is written in NumPy: at this size that is quicker than torch, which also takes seconds to import.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.special import softmax

from sas_openml._core.arrays import Floats
from sas_openml._core.loss import Objective
from sas_openml._portfolio.learner import Sample

CHECKS = 25
_FEWEST_STEPS = 2 * CHECKS
_WAVES = 8
_MOST_WAVES = 192
_GAIN_DECAY = 0.1
_SMOOTHING = 0.01
"""The share of a label that is spread over all classes."""
_MOMENTUM = 0.9
_SIZE_MEMORY = 0.95
_SLOW_EVERY = 4
"""Weight decay and the average move slowly, so they are brought up to date at this interval."""


class Weights:
    """All weights as views of one vector, so that a step of training takes few calls."""

    def __init__(self, arrays: list[Floats]) -> None:
        self.vector: Floats = np.concatenate([one.ravel() for one in arrays], dtype=np.float32)
        pieces = np.split(self.vector, np.cumsum([one.size for one in arrays])[:-1])
        self._arrays = [piece.reshape(one.shape) for piece, one in zip(pieces, arrays, strict=True)]
        self.gains = self._arrays[0]
        """A factor for each wave and each input, by which it learns to ignore some."""
        self.frequencies = self._arrays[1]
        """Shape (waves, inputs that have waves)."""
        self.phases = self._arrays[2]
        self.matrices = self._arrays[3::2]
        self.offsets = self._arrays[4::2]

    def __reduce__(self) -> tuple[type[Self], tuple[list[Floats]]]:
        return type(self), (self._arrays,)

    @classmethod
    def untrained(
        cls, n_waved: int, n_muted: int, sizes: list[int], rng: np.random.Generator
    ) -> Self:
        """Make layers of `sizes`, from the inputs to the outputs.

        The first `n_waved` inputs get waves. Those and the first `n_muted` inputs start without a
        say, so that it takes them up only as far as they help.
        """
        n_inputs, *widths, n_outputs = sizes
        waves = min(_WAVES, _MOST_WAVES // max(n_waved, 1)), n_waved
        n_waves = waves[0] * waves[1]
        n_heard = n_inputs - n_muted
        first = np.zeros((n_waves + n_inputs, widths[0]))
        first[n_waves + n_muted :] = rng.normal(0, n_heard**-0.5, (n_heard, widths[0]))
        arrays = [
            np.concatenate([np.full(n_waves, 0.1), np.ones(n_inputs)]),
            np.geomspace(1, 20, waves[0])[:, None] * rng.uniform(0.8, 1.25, waves),
            rng.uniform(0, 2 * np.pi, waves),
            first,
            rng.normal(0, 0.5, widths[0]),
        ]
        for size, next_size in pairwise(widths):
            arrays += [rng.normal(0, (2 / size) ** 0.5, (size, next_size)), np.zeros(next_size)]
        return cls([*arrays, np.zeros((widths[-1], n_outputs)), np.zeros(n_outputs)])

    def copy(self) -> Self:
        return type(self)(self._arrays)

    def zeros(self) -> Self:
        return type(self)([np.zeros_like(one) for one in self._arrays])

    def predict(self, inputs: Floats) -> Floats:
        """Return a number for each row or, with several outputs, probabilities."""
        outputs = Pass(self, inputs).outputs.astype(float)
        return outputs[:, 0] if outputs.shape[1] == 1 else np.asarray(softmax(outputs, axis=1))


class Pass:
    """Some rows' way through the network, with what the way back needs."""

    def __init__(self, weights: Weights, inputs: Floats) -> None:
        self._weights = weights
        n_waved = np.size(weights.frequencies, axis=1)
        self._waved = inputs[:, :n_waved]
        angles = self._waved[:, None] * weights.frequencies + weights.phases
        # In single precision, the sine is ten times as quick.
        self._angles = angles.astype(np.float32, copy=False)
        waves = np.sin(self._angles).reshape(len(inputs), -1)
        self._embedded = np.concatenate([waves, inputs], axis=1)
        self._layers = [self._embedded * weights.gains]
        self._sigmoids = []
        for matrix, offset in zip(weights.matrices[:-1], weights.offsets[:-1], strict=True):
            sums = self._layers[-1] @ matrix + offset
            sigmoid = 0.5 + 0.5 * np.tanh(0.5 * sums)
            self._sigmoids.append(sigmoid)
            self._layers.append(sums * sigmoid)
        self.outputs: Floats = self._layers[-1] @ weights.matrices[-1] + weights.offsets[-1]

    def backward(self, slopes: Floats, gradient: Weights) -> None:
        """Fill in the `gradient` of a loss that has these `slopes` in the outputs."""
        weights = self._weights
        for at in reversed(range(len(self._layers))):
            np.matmul(self._layers[at].T, slopes, out=gradient.matrices[at])
            slopes.sum(axis=0, out=gradient.offsets[at])
            slopes = slopes @ weights.matrices[at].T
            if at > 0:
                sigmoid = self._sigmoids[at - 1]
                slopes *= sigmoid + self._layers[at] * (1 - sigmoid)
        np.einsum("ri,ri->i", slopes, self._embedded, out=gradient.gains)
        n_waves = weights.phases.size
        by_waves = slopes[:, :n_waves] * weights.gains[:n_waves]
        by_angles = by_waves.reshape(self._angles.shape) * np.cos(self._angles)
        by_angles.sum(axis=0, out=gradient.phases)
        np.einsum("rwi,ri->wi", by_angles, self._waved, out=gradient.frequencies)


@dataclass(frozen=True)
class Schedule:
    epochs: float
    most_steps: float
    learning_rate: float
    weight_decay: float


def training(
    start: Weights, sample: Sample, schedule: Schedule, rng: np.random.Generator
) -> Iterator[Weights]:
    """Train on `sample`, and yield a moving average of the weights at `CHECKS` even intervals."""
    n_rows = len(sample.y)
    batch = int(np.clip(n_rows // 16, 32, 256))
    steps = max(_FEWEST_STEPS, round(min(schedule.most_steps, schedule.epochs * n_rows / batch)))
    checks = {round(steps * (number + 1) / CHECKS) for number in range(CHECKS)}
    epochs = [rng.permutation(n_rows) for _ in range(-(-steps * batch // n_rows))]
    batches = np.concatenate(epochs)[: steps * batch].reshape(steps, batch)

    weights = start.copy()
    average = start.copy()
    gradient = start.zeros()
    decay = start.zeros()
    decay.gains[:] = _GAIN_DECAY
    for matrix in decay.matrices:
        matrix[:] = schedule.weight_decay
    adam = _Adam(len(start.vector))
    for step, rows in enumerate(batches, 1):
        way = Pass(weights, sample.X[rows])
        way.backward(_slopes(way.outputs, sample.y[rows], sample) / batch, gradient)
        # The rate rises for a twentieth of the steps, and then falls to nothing.
        rate = schedule.learning_rate * min(20 * step / steps, (steps - step + 1) / steps / 0.95, 1)
        weights.vector -= adam.step(gradient.vector, rate)
        if step % _SLOW_EVERY == 0 or step == steps:
            weights.vector *= (1 - _SLOW_EVERY * rate * decay.vector).clip(0)
            newness = min(1, _SLOW_EVERY * max(CHECKS / steps, 4 / step))
            average.vector += newness * (weights.vector - average.vector)
        if step in checks:
            yield average.copy()


def _slopes(outputs: Floats, y: Floats, sample: Sample) -> Floats:
    """Return the slope of each row's loss in each of its outputs."""
    if sample.loss.is_for_classes:
        slopes: Floats = softmax(outputs, axis=1) - _SMOOTHING / outputs.shape[1]
        slopes[np.arange(len(y)), y.astype(int)] -= 1 - _SMOOTHING
        return slopes
    errors = outputs - y[:, None].astype(np.float32)
    if sample.loss.objective is Objective.SQUARED:
        return errors
    # The loss's kink is rounded, less and less as the errors shrink.
    usual_error = float(np.sort(np.abs(errors[:, 0]))[len(y) // 2])
    rounding = usual_error * sample.kink_share / 2 + 1e-6
    return np.asarray(errors / np.hypot(errors, rounding) + float(1 - 2 * sample.loss.quantile))


class _Adam:
    def __init__(self, size: int) -> None:
        self._sums = np.zeros(size, np.float32)
        self._squares = np.zeros(size, np.float32)
        self._steps = 0

    def step(self, gradient: Floats, rate: float) -> Floats:
        """Return what to subtract from the weights."""
        self._steps += 1
        # The tiny terms keep both clear of denormal numbers, which some processors are slow on.
        self._sums *= _MOMENTUM
        self._sums += gradient + 1e-20
        self._squares *= _SIZE_MEMORY
        self._squares += np.square(gradient) + 1e-15
        to_mean = (1 - _MOMENTUM) / (1 - _MOMENTUM**self._steps)
        to_mean_square = (1 - _SIZE_MEMORY) / (1 - _SIZE_MEMORY**self._steps)
        return np.asarray(
            self._sums / np.sqrt(self._squares) * (rate * to_mean / to_mean_square**0.5)
        )
