"""The encoder as plain arrays, so that a fitted selector pickles and predicts without torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from sas_openml._core.arrays import Floats

_CHUNK_ROWS = 4096
_WHITENING_ROWS = 50_000
_WHITENING_COLUMNS = 1000


@dataclass(frozen=True, eq=False)
class Encoder:
    """A perceptron with ReLU between its layers and a linear output."""

    parameters: list[Floats]  # each layer's weights (inputs x outputs), then its biases

    @classmethod
    def untrained(cls, sizes: Sequence[int], rng: np.random.Generator) -> Self:
        parameters: list[Floats] = []
        for inputs, outputs in pairwise(sizes):
            parameters += [rng.normal(0, inputs**-0.5, (inputs, outputs)), np.zeros(outputs)]
        return cls([array.astype(np.float32) for array in parameters])

    def after(self, basis: Floats | None) -> Self:
        """Return the encoder that gives on `x` what this one gives on `x @ basis`."""
        if basis is None:
            return self
        return type(self)([basis @ self.parameters[0], *self.parameters[1:]])

    def __call__(self, features: Floats) -> Floats:
        starts = range(0, len(features), _CHUNK_ROWS)
        return np.concatenate([self._embed(features[at : at + _CHUNK_ROWS]) for at in starts])

    def _embed(self, features: Floats) -> Floats:
        # A product's last bits depend on the batch; float64 keeps them below float32's rounding.
        hidden = features.astype(np.float64)
        for at in range(0, len(self.parameters) - 2, 2):
            hidden = np.maximum(hidden @ self.parameters[at] + self.parameters[at + 1], 0)
        return (hidden @ self.parameters[-2] + self.parameters[-1]).astype(np.float32)


def whitening(features: Floats) -> Floats | None:
    """Return a basis in which standardised features are uncorrelated, or None if they are too many.

    What tells learners apart often lies in a small difference between correlated columns, which
    gradient descent finds far sooner in this basis. The fewer the rows, the less it is magnified.
    """
    if features.shape[1] > _WHITENING_COLUMNS:
        return None
    sample = features[:: -(-len(features) // _WHITENING_ROWS)].astype(np.float64)
    variances, axes = np.linalg.eigh(sample.T @ sample / len(sample))
    floor = max(100 / len(features), 1e-3)
    basis: Floats = (axes * np.sqrt((1 + floor) / (variances + floor)) @ axes.T).astype(np.float32)
    return basis
