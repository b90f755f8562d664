"""What the `perceptron` learns from, for numbers and for classes. `numpy_loop` takes the steps."""

from collections.abc import Iterator

import numpy as np
from scipy.special import softmax

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.loss import Objective
from sas_openml._core.numpy_loop import Schedule, train_with_checks
from sas_openml._portfolio.sample import Sample
from sas_openml._portfolio.strong.perceptron import ForwardPass, Weights

_GAIN_DECAY = 0.1
"""Pulls the gains of useless inputs towards 0."""
_SMOOTHING = 0.01
"""The share of a label that is spread over all classes, so that outputs cannot grow for ever."""


def checkpoints(
    start: Weights,
    inputs: Floats,
    sample: Sample,
    schedule: Schedule,
    weight_decay: float,
    rng: np.random.Generator,
) -> Iterator[Weights]:
    """Train a copy of `start`, and yield it at each check. The caller may stop at any.

    `inputs` is what the network sees of the sample's rows.
    """
    weights = start.copy()
    gradient = start.zeros()

    def gradient_on(batch: Ints) -> Floats:
        forward = ForwardPass(weights, inputs[batch])
        slopes = _slopes(forward.outputs, sample.y[batch], sample)
        forward.backward(slopes / len(batch), gradient)
        return gradient.vector

    decay = _decay_of_each_weight(start, weight_decay)
    all_rows = np.arange(sample.n_rows)
    for average in train_with_checks(weights.vector, gradient_on, decay, all_rows, schedule, rng):
        checkpoint = start.zeros()
        checkpoint.vector[:] = average
        yield checkpoint


def _decay_of_each_weight(weights: Weights, weight_decay: float) -> Floats:
    """Return a vector like the weights'. Frequencies, phases and offsets do not decay."""
    decay = weights.zeros()
    decay.gains[:] = _GAIN_DECAY
    for matrix in decay.matrices:
        matrix[:] = weight_decay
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
