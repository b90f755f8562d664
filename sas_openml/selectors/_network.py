"""A network as plain arrays, so that a fitted selector pickles and predicts without torch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np

from sas_openml._core.arrays import Floats
from sas_openml.selectors._scaling import thinned

_CHUNK_ROWS = 4096  # bounds the memory of the hidden layers
_WHITENING_ROWS = 50_000  # enough to estimate the covariance
_WHITENING_COLUMNS = 1000  # since the time to whiten grows with their cube


def relu(hidden: Floats) -> Floats:
    return np.maximum(hidden, 0, out=hidden)


def silu(hidden: Floats) -> Floats:
    # Single precision, in which NumPy's exponential is several times faster.
    single = hidden.astype(np.float32)
    divisor = np.exp(np.minimum(-single, 80))
    divisor += 1
    single /= divisor
    return single.astype(np.float64)


@dataclass(frozen=True, eq=False)
class Network:
    """A perceptron with `activation` between its layers and a linear output."""

    parameters: list[Floats]  # each layer's weights (inputs x outputs), then its biases
    activation: Callable[[Floats], Floats] = relu

    @classmethod
    def untrained(
        cls,
        sizes: Sequence[int],
        rng: np.random.Generator,
        activation: Callable[[Floats], Floats] = relu,
        output_scale: float = 1.0,
    ) -> Self:
        """Return random layers of these `sizes`, from the inputs' to the output's."""
        parameters: list[Floats] = []
        for inputs, outputs in pairwise(sizes):
            weights = rng.normal(0, inputs**-0.5, (inputs, outputs))  # LeCun's initialisation
            parameters += [weights, np.zeros(outputs)]
        parameters[-2] *= output_scale
        return cls([array.astype(np.float32) for array in parameters], activation)

    def after(self, basis: Floats | None) -> Self:
        """Return the network that gives on `x` what this one gives on `x @ basis`."""
        if basis is None:
            return self
        return replace(self, parameters=[basis @ self.parameters[0], *self.parameters[1:]])

    def __call__(self, inputs: Floats) -> Floats:
        outputs = np.empty((len(inputs), len(self.parameters[-1])), dtype=np.float32)
        for start in range(0, len(inputs), _CHUNK_ROWS):
            # A product's last bits depend on the batch; float64 keeps them below float32's.
            hidden: Floats = inputs[start : start + _CHUNK_ROWS].astype(np.float64)
            layers = zip(self.parameters[::2], self.parameters[1::2], strict=True)
            for number, (weights, biases) in enumerate(layers):
                if number > 0:
                    hidden = self.activation(hidden)
                hidden = hidden @ weights
                hidden += biases
            outputs[start : start + _CHUNK_ROWS] = hidden
        return outputs


def whitening(features: Floats) -> Floats | None:
    """Return a basis in which standardised features are uncorrelated, or None if they are too many.

    What tells learners apart often lies in a small difference between correlated columns, which
    gradient descent finds far sooner in this basis. The fewer the rows, the less it is magnified.
    """
    if features.shape[1] > _WHITENING_COLUMNS:
        return None
    sample = thinned(features, _WHITENING_ROWS).astype(np.float64)
    variances, axes = np.linalg.eigh(sample.T @ sample / len(sample))
    floor = max(100 / len(features), 1e-3)
    stretches = np.sqrt((1 + floor) / (variances + floor))
    basis: Floats = (axes * stretches @ axes.T).astype(np.float32)
    return basis
