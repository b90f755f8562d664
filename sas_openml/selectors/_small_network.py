"""Trains a network of one hidden layer in NumPy, since torch cannot run beside LightGBM."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from sas_openml._core.arrays import Floats, Ints
from sas_openml.selectors._network import Network, silu, whitening
from sas_openml.selectors._scaling import chunks
from sas_openml.selectors._validation import Blocks

Objective = Callable[[Floats, Ints], tuple[Floats, Floats]]
"""Maps the outputs for some training rows to each row's loss, and its slope in each output."""
FOLDS = 3
_BATCH_ROWS, _RATE, _DECAY = 256, 0.01, 0.05
_FEWEST_STEPS, _MOST_STEPS, _CHECKS, _PATIENCE = 600, 6000, 30, 6


def cross_fit(
    inputs: Floats,
    objective: Objective,
    start: Floats,
    width: int,
    blocks: Blocks,
    rng: np.random.Generator,
) -> tuple[Network, Floats]:
    """Return the mean of some networks, and each row's outputs from the one that did not see it.

    Each begins by giving `start` to all rows, and stops where its held-out rows say.
    """
    basis = whitening(inputs)
    inputs = inputs if basis is None else inputs @ basis
    unseen, members = np.empty((len(inputs), len(start))), []
    for kept, held_out in blocks.splits(FOLDS, rng):
        network = Network.untrained([inputs.shape[1], width, len(start)], rng, silu, 0)
        network.parameters[1][:], network.parameters[3][:] = rng.normal(0, 0.5, width), start
        members.append(_trained(network.parameters, inputs, objective, kept, held_out, rng))
        unseen[held_out] = Network(members[-1], silu)(inputs[held_out])
    first, hidden, second, last = zip(*members, strict=True)
    mean = [np.hstack(first), np.hstack(hidden), np.vstack(second) / len(last), np.mean(last, 0)]
    return Network(mean, silu).after(basis), unseen


def answers(network: Network, inputs: Floats) -> Floats:
    """In chunks that stay in the processor's cache."""
    return np.concatenate([network(part) for part in chunks(inputs, _BATCH_ROWS)])


def _trained(
    now: list[Floats],
    inputs: Floats,
    objective: Objective,
    kept: Ints,
    held_out: Ints,
    rng: np.random.Generator,
) -> list[Floats]:
    """AdamW, of whose running mean the best on the held-out rows is returned."""
    steps = int(np.clip(len(inputs) // 5, _FEWEST_STEPS, _MOST_STEPS))
    means, squares = ([np.zeros_like(array) for array in now] for _ in range(2))
    smooth, losses = [array.copy() for array in now], list[float]()
    for step in range(1, steps + 1):
        if (step - 1) % (steps // _CHECKS) == 0:
            losses.append(objective(Network(smooth, silu)(inputs[held_out]), held_out)[0].mean())
            if (age := len(losses) - 1 - np.argmin(losses)) == 0:
                best = [array.copy() for array in smooth]
            elif age > _PATIENCE:
                break
        rows = rng.choice(kept, _BATCH_ROWS)
        sums = inputs[rows] @ now[0] + now[1]
        hidden = sums * (opened := expit(sums))
        outer = (objective(hidden @ now[2] + now[3], rows)[1] / _BATCH_ROWS).astype(np.float32)
        inner = outer @ now[2].T * opened * (1 + sums - hidden)
        slopes = inputs[rows].T @ inner, inner.sum(axis=0), hidden.T @ outer, outer.sum(axis=0)
        for array, slope, mean, square, average in zip(
            now, slopes, means, squares, smooth, strict=True
        ):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            array *= 1 - _RATE * _DECAY * (array.ndim - 1)
            array -= _RATE * mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
            average += 0.05 * (array - average)
    return best
