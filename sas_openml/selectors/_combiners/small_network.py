"""The networks of `sas_mix`, which have one hidden layer. `numpy_loop` takes their steps."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.numpy_loop import Schedule, as_one_vector, train_with_checks, views_of
from sas_openml._core.splits import Splitter
from sas_openml.selectors._chance import draw_seed
from sas_openml.selectors._network import Network, silu, whitening
from sas_openml.selectors._scaling import chunks

Objective = Callable[[Floats, Ints], tuple[Floats, Floats]]
"""Maps the outputs for some training rows to each row's loss, and its slope in each output."""
Parameters = list[Floats]
"""The hidden layer's weights and biases, and then the output layer's."""

FOLDS = 3  # each trains one network, and the answer is their mean
_CHUNK_ROWS = 256
_LEARNING_RATE = 0.02  # the peak; twenty times Adam's usual rate, as the training is short
_WEIGHT_DECAY = 0.05  # pulls all rows towards the same outputs
# Training may take one step for so many rows, but a number within the two bounds below.
_ROWS_PER_STEP = 4
_FEWEST_STEPS = 900
_MOST_STEPS = 6000
_PATIENCE = 6  # checks without a gain, after which training stops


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
    return np.concatenate([network(part) for part in chunks(inputs, _CHUNK_ROWS)])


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
    untrained: Parameters,
    inputs: Floats,
    objective: Objective,
    kept: Ints,
    held_out: Ints,
    rng: np.random.Generator,
) -> Parameters:
    """Train on the `kept` rows. Return the parameters that did best on the `held_out` ones."""
    weights, parameters = as_one_vector(untrained)
    decay = np.zeros_like(weights)
    for matrix in views_of(decay, untrained)[::2]:  # Biases do not decay.
        matrix[:] = _WEIGHT_DECAY
    n_steps = int(np.clip(len(inputs) // _ROWS_PER_STEP, _FEWEST_STEPS, _MOST_STEPS))
    schedule = Schedule(epochs=np.inf, most_steps=n_steps, learning_rate=_LEARNING_RATE)

    def gradient_on(batch: Ints) -> Floats:
        by_array = _gradients(parameters, inputs[batch], objective, batch)
        return np.concatenate([array.ravel() for array in by_array])

    def held_out_loss(checked: Parameters) -> float:
        losses, _ = objective(Network(checked, silu)(inputs[held_out]), held_out)
        return float(losses.mean())

    best = untrained
    least_loss = held_out_loss(untrained)
    checks_since_best = 0
    for average in train_with_checks(weights, gradient_on, decay, kept, schedule, rng):
        checked = views_of(average, untrained)
        loss = held_out_loss(checked)
        checks_since_best += 1
        if loss < least_loss:
            best = checked
            least_loss = loss
            checks_since_best = 0
        elif checks_since_best == _PATIENCE:
            break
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

    by_output = (slopes / len(batch)).astype(np.float32)
    by_sum = by_output @ output_weights.T * sigmoids * (1 + sums - hidden)
    return [inputs.T @ by_sum, by_sum.sum(axis=0), hidden.T @ by_output, by_output.sum(axis=0)]
