"""Trains the networks of `sas_mix`, which have one hidden layer, in NumPy.

The Siamese selectors' trainer cannot serve here. It needs torch, and a mix goes on to fit LightGBM
in the same process, where the two can crash each other.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.splits import Splitter
from sas_openml.selectors._chance import draw_seed
from sas_openml.selectors._network import Network, silu, whitening
from sas_openml.selectors._scaling import chunks

Objective = Callable[[Floats, Ints], tuple[Floats, Floats]]
"""Maps the outputs for some training rows to each row's loss, and its slope in each output."""
Parameters = list[Floats]
"""The hidden layer's weights and biases, and then the output layer's."""

FOLDS = 3  # each trains one network, and the answer is their mean
_BATCH_ROWS = 256
_LEARNING_RATE = 0.01  # ten times Adam's usual rate, as the training is short
_WEIGHT_DECAY = 0.05  # pulls all rows towards the same outputs
# Training may take one step for so many rows, but a number within the two bounds below.
_ROWS_PER_STEP = 5
_FEWEST_STEPS = 600
_MOST_STEPS = 6000
_CHECKS = 30  # of the held-out loss, over all steps
_PATIENCE = 6  # checks without a gain, after which training stops
_AVERAGING = 0.05  # The mean of about the last 20 steps stands in for a falling learning rate.


def cross_fit(
    inputs: Floats,
    objective: Objective,
    start: Floats,
    width: int,
    splitter: Splitter,
    rng: np.random.Generator,
) -> tuple[Network, Floats]:
    """Return the mean of some networks, and each row's outputs from the one that did not see it.

    Each begins by giving the outputs `start` to all rows, and stops where its held-out rows say.
    """
    basis = whitening(inputs)
    if basis is not None:
        inputs = inputs @ basis
    unseen = np.empty((len(inputs), len(start)))
    members = []
    for kept, held_out in splitter.cross_folds(FOLDS, draw_seed(rng)):
        untrained = _untrained(inputs.shape[1], width, start, rng)
        trained = _trained(untrained, inputs, objective, kept, held_out, rng)
        unseen[held_out] = Network(trained, silu)(inputs[held_out])
        members.append(trained)
    return _mean_network(members).after(basis), unseen


def outputs_of(network: Network, inputs: Floats) -> Floats:
    """Run a network in chunks that stay in the processor's cache."""
    return np.concatenate([network(part) for part in chunks(inputs, _BATCH_ROWS)])


def _untrained(n_inputs: int, width: int, start: Floats, rng: np.random.Generator) -> Parameters:
    network = Network.untrained([n_inputs, width, len(start)], rng, silu, output_scale=0)
    _, hidden_biases, _, output_biases = network.parameters
    hidden_biases[:] = rng.normal(0, 0.5, width)  # so that the units bend in different places
    output_biases[:] = start
    return network.parameters


def _mean_network(members: list[Parameters]) -> Network:
    """Put the members' hidden units side by side, in one network that gives their mean."""
    hidden_weights, hidden_biases, output_weights, output_biases = zip(*members, strict=True)
    parameters = [
        np.hstack(hidden_weights),
        np.hstack(hidden_biases),
        np.vstack(output_weights) / len(members),
        np.mean(output_biases, axis=0),
    ]
    return Network(parameters, silu)


def _trained(
    parameters: Parameters,
    inputs: Floats,
    objective: Objective,
    kept: Ints,
    held_out: Ints,
    rng: np.random.Generator,
) -> Parameters:
    """Train on the `kept` rows. Return the running mean that did best on the `held_out`."""
    n_steps = int(np.clip(len(inputs) // _ROWS_PER_STEP, _FEWEST_STEPS, _MOST_STEPS))
    steps_between_checks = n_steps // _CHECKS
    optimiser = _AdamW(parameters)
    averaged = [array.copy() for array in parameters]
    held_out_losses = []
    for step in range(n_steps):
        if step % steps_between_checks == 0:
            losses, _ = objective(Network(averaged, silu)(inputs[held_out]), held_out)
            held_out_losses.append(losses.mean())
            checks_since_best = len(held_out_losses) - 1 - np.argmin(held_out_losses)
            if checks_since_best == 0:
                best = [array.copy() for array in averaged]
            elif checks_since_best > _PATIENCE:
                break
        batch = rng.choice(kept, _BATCH_ROWS)
        optimiser.step(_gradients(parameters, inputs[batch], objective, batch))
        for average, array in zip(averaged, parameters, strict=True):
            average += _AVERAGING * (array - average)
    return best


def _gradients(
    parameters: Parameters, inputs: Floats, objective: Objective, batch: Ints
) -> Parameters:
    """Return the slope of the batch's mean loss in each parameter, by backpropagation."""
    hidden_weights, hidden_biases, output_weights, output_biases = parameters
    sums = inputs @ hidden_weights + hidden_biases
    sigmoids = expit(sums)
    hidden = sums * sigmoids  # SiLU, whose slope is sigmoid x (1 + sum - SiLU)
    _, slopes = objective(hidden @ output_weights + output_biases, batch)

    by_output = (slopes / _BATCH_ROWS).astype(np.float32)
    by_sum = by_output @ output_weights.T * sigmoids * (1 + sums - hidden)
    return [inputs.T @ by_sum, by_sum.sum(axis=0), hidden.T @ by_output, by_output.sum(axis=0)]


class _AdamW:
    """AdamW (Loshchilov and Hutter, 2019) with betas of 0.9 and 0.99, working in place."""

    def __init__(self, parameters: Parameters) -> None:
        self.parameters = parameters
        self.means = [np.zeros_like(array) for array in parameters]
        self.squares = [np.zeros_like(array) for array in parameters]
        self.n_steps = 0

    def step(self, gradients: Parameters) -> None:
        self.n_steps += 1
        # The means' bias towards 0 is left in, which warms the learning rate up.
        square_bias = 1 - 0.99**self.n_steps
        arrays = zip(self.parameters, gradients, self.means, self.squares, strict=True)
        for array, gradient, mean, square in arrays:
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            if array.ndim == 2:  # Biases do not decay.
                array *= 1 - _LEARNING_RATE * _WEIGHT_DECAY
            array -= _LEARNING_RATE * mean / (np.sqrt(square / square_bias) + 1e-8)
