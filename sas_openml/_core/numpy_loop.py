"""The one loop that trains networks in NumPy: that of `tabular_network`, and those of `sas_mix`.

It is Adam (Kingma and Ba, 2015) with decoupled weight decay (Loshchilov and Hutter, 2019). It works
on all weights as one vector, so that a step takes few calls, and the caller brings the gradient.
`torch_loop` cannot serve for these. `tabular_network` would be slower in torch, which also takes
seconds to import. A mix fits LightGBM too, and in one process the two can crash each other.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from sas_openml._core.arrays import Floats, Ints

CHECKS = 25
"""Any training has this many checks, so that networks of different rows can be compared at each."""
_FEWEST_STEPS = 2 * CHECKS  # so that no two checks fall on one step
_BATCHES = 16
"""An epoch has this many, as far as the `_BATCH_ROWS` allow."""
_BATCH_ROWS = (32, 256)
"""A smaller batch is no quicker in NumPy, and a larger one would mean too few steps."""
_WARM_UP_DIVISOR = 20
"""The rate rises for the steps divided by this, while Adam learns the size of the gradients."""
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
    """Training ends at the epochs or at these, whichever comes first."""
    learning_rate: float
    """The highest rate, which it reaches early."""

    def shortened(self, share: float) -> Self:
        return replace(self, epochs=share * self.epochs, most_steps=share * self.most_steps)

    def rate_at(self, step: int, n_steps: int) -> float:
        """Return a rate that rises briefly, and then falls to nothing."""
        rising = _WARM_UP_DIVISOR * step / n_steps
        falling = (n_steps - step + 1) / n_steps / (1 - 1 / _WARM_UP_DIVISOR)
        return self.learning_rate * min(rising, falling, 1)


def as_one_vector(arrays: Sequence[Floats]) -> tuple[Floats, list[Floats]]:
    """Return the arrays' values in one vector, and views of it that have the arrays' shapes."""
    vector = np.concatenate([array.ravel() for array in arrays], dtype=np.float32)
    return vector, views_of(vector, arrays)


def views_of(vector: Floats, arrays: Sequence[Floats]) -> list[Floats]:
    """Cut a vector into views that have the shapes of these arrays."""
    ends = np.cumsum([array.size for array in arrays])
    pieces = np.split(vector, ends[:-1])
    return [piece.reshape(array.shape) for piece, array in zip(pieces, arrays, strict=True)]


def train_with_checks(
    weights: Floats,
    gradient_on: Callable[[Ints], Floats],
    decay: Floats,
    rows: Ints,
    schedule: Schedule,
    rng: np.random.Generator,
) -> Iterator[Floats]:
    """Train the `weights` in place, and yield a moving average of them at `CHECKS` even intervals.

    `gradient_on` maps a batch of the `rows` to the slope of its mean loss in each weight, and
    `decay` has each weight's rate of decay. The caller may stop at any check.
    """
    batches = rows[_batches(len(rows), schedule, rng)]
    n_steps = len(batches)
    check_steps = {round(n_steps * number / CHECKS) for number in range(1, CHECKS + 1)}
    average = weights.copy()
    adam = _Adam(len(weights))
    for step, batch in enumerate(batches, 1):
        rate = schedule.rate_at(step, n_steps)
        weights -= adam.step(gradient_on(batch), rate)
        if step % _SLOW_EVERY == 0 or step == n_steps:
            weights *= (1 - _SLOW_EVERY * rate * decay).clip(0)
            # The average spans the steps between two checks, or at first a quarter of those so far.
            newness_per_step = max(CHECKS / n_steps, 4 / step)
            newness = min(1, _SLOW_EVERY * newness_per_step)
            average += newness * (weights - average)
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
