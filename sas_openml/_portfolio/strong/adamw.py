"""The one loop that trains the `perceptron`: for numbers and classes, from the start or further.

It is Adam (Kingma and Ba, 2015) with decoupled weight decay (Loshchilov and Hutter, 2019).

It stays apart from the selectors' training, and from TabM's. It works on a single vector with a
gradient written by hand, so that `tabular_network` needs no torch, and any other order of its
arithmetic would move the published matrices.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import softmax

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.loss import Objective
from sas_openml._portfolio.sample import Sample
from sas_openml._portfolio.strong.perceptron import ForwardPass, Weights

CHECKS = 25
"""Any training has this many checks, so that networks of different rows can be compared at each."""
_FEWEST_STEPS = 2 * CHECKS  # so that no two checks fall on one step
_BATCHES = 16
"""An epoch has this many, as far as the `_BATCH_ROWS` allow."""
_BATCH_ROWS = (32, 256)
"""A smaller batch is no quicker in NumPy, and a larger one would mean too few steps."""
_GAIN_DECAY = 0.1
"""Pulls the gains of useless inputs towards 0."""
_SMOOTHING = 0.01
"""The share of a label that is spread over all classes, so that outputs cannot grow for ever."""
_MOMENTUM = 0.9  # Adam's usual first beta
_SIZE_MEMORY = 0.95
"""Adam's second beta. The usual 0.999 would remember most of so short a training."""
_SLOW_EVERY = 4
"""Weight decay and the average move slowly, so they are brought up to date at this interval."""


@dataclass(frozen=True)
class Schedule:
    """How long and how fast a network trains."""

    epochs: float
    most_steps: float
    learning_rate: float
    """The highest rate, which it reaches early."""
    weight_decay: float

    def shortened(self, share: float) -> Self:
        return replace(self, epochs=share * self.epochs, most_steps=share * self.most_steps)

    def rate_at(self, step: int, n_steps: int) -> float:
        """Return a rate that rises for a twentieth of the steps, and then falls to nothing."""
        rising = 20 * step / n_steps
        falling = (n_steps - step + 1) / n_steps / 0.95
        return self.learning_rate * min(rising, falling, 1)


def checkpoints(
    start: Weights, inputs: Floats, sample: Sample, schedule: Schedule, rng: np.random.Generator
) -> Iterator[Weights]:
    """Train a copy of `start`, and yield a moving average of it at `CHECKS` even intervals.

    `inputs` is what the network sees of the sample's rows. The caller may stop at any check.
    """
    batches = _batches(sample.n_rows, schedule, rng)
    n_steps = len(batches)
    check_steps = {round(n_steps * number / CHECKS) for number in range(1, CHECKS + 1)}
    y = sample.y
    weights = start.copy()
    average = start.copy()
    gradient = start.zeros()
    decay = _decay_of_each_weight(start, schedule)
    adam = _Adam(len(start.vector))
    for step, batch in enumerate(batches, 1):
        forward = ForwardPass(weights, inputs[batch])
        slopes = _slopes(forward.outputs, y[batch], sample)
        forward.backward(slopes / len(batch), gradient)
        rate = schedule.rate_at(step, n_steps)
        weights.vector -= adam.step(gradient.vector, rate)
        if step % _SLOW_EVERY == 0 or step == n_steps:
            weights.vector *= (1 - _SLOW_EVERY * rate * decay).clip(0)
            # The average spans the steps between two checks, or at first a quarter of those so far.
            newness_per_step = max(CHECKS / n_steps, 4 / step)
            newness = min(1, _SLOW_EVERY * newness_per_step)
            average.vector += newness * (weights.vector - average.vector)
        if step in check_steps:
            yield average.copy()


def _batches(n_rows: int, schedule: Schedule, rng: np.random.Generator) -> Ints:
    """Return the rows of each step, of shape (steps, rows). They run on from epoch to epoch."""
    batch_rows = int(np.clip(n_rows // _BATCHES, *_BATCH_ROWS))
    steps_for_epochs = schedule.epochs * n_rows / batch_rows
    n_steps = max(_FEWEST_STEPS, round(min(schedule.most_steps, steps_for_epochs)))
    n_drawn = n_steps * batch_rows
    epochs = [rng.permutation(n_rows) for _ in range(math.ceil(n_drawn / n_rows))]
    return np.concatenate(epochs)[:n_drawn].reshape(n_steps, batch_rows)


def _decay_of_each_weight(weights: Weights, schedule: Schedule) -> Floats:
    """Return a vector like the weights'. Frequencies, phases and offsets do not decay."""
    decay = weights.zeros()
    decay.gains[:] = _GAIN_DECAY
    for matrix in decay.matrices:
        matrix[:] = schedule.weight_decay
    return decay.vector


def _slopes(outputs: Floats, y: Floats, sample: Sample) -> Floats:
    """Return the slope of each row's loss in each of its outputs."""
    if sample.loss.is_for_classes:
        # For log loss, it is the probabilities minus the smoothed label.
        n_classes = outputs.shape[1]
        slopes: Floats = softmax(outputs, axis=1) - _SMOOTHING / n_classes
        slopes[np.arange(len(y)), y.astype(int)] -= 1 - _SMOOTHING
        return slopes
    errors = outputs - y[:, None].astype(np.float32)
    if sample.loss.objective is Objective.SQUARED:
        return errors
    # The pinball loss, with a kink that is rounded less and less as the errors shrink.
    sizes = np.sort(np.abs(errors[:, 0]))
    usual_error = float(sizes[len(y) // 2])
    width = usual_error * sample.kink_share / 2 + 1e-6
    rounded_signs = errors / np.hypot(errors, width)
    tilt = float(1 - 2 * sample.loss.quantile)
    return np.asarray(rounded_signs + tilt)


class _Adam:
    """Keeps decaying sums of the gradients and of their squares. Sums spare a product per step."""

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
        # These turn the sums into means, with Adam's correction for their short past.
        to_mean = (1 - _MOMENTUM) / (1 - _MOMENTUM**self._steps)
        to_mean_square = (1 - _SIZE_MEMORY) / (1 - _SIZE_MEMORY**self._steps)
        length = rate * to_mean / to_mean_square**0.5
        return np.asarray(self._sums / np.sqrt(self._squares) * length)
