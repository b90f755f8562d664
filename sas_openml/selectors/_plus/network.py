"""A trained encoder as plain arrays, so that a fitted selector predicts without torch."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from sas_openml._core.arrays import Floats

EMBEDDING_SIZE = 8


@dataclass(frozen=True, eq=False)
class Network:
    """A perceptron with SiLU between its layers. Its outputs are the embedding, then the head."""

    parameters: list[Floats]  # each layer's weights (inputs x outputs), then its biases as a row

    @classmethod
    def untrained(cls, inputs: int, width: int, labels: int, rng: np.random.Generator) -> Self:
        parameters: list[Floats] = []
        for before, after in pairwise([inputs, width, width, EMBEDDING_SIZE + labels]):
            parameters += [rng.normal(0, before**-0.5, (before, after)), np.zeros((1, after))]
        parameters[-2] *= 0.3
        return cls([array.astype(np.float32) for array in parameters])

    def __call__(self, inputs: Floats) -> Floats:
        # A product's last bits depend on the batch; float64 keeps them below float32's rounding.
        hidden = inputs.astype(np.float64)
        for at in range(0, len(self.parameters), 2):
            if at:
                hidden /= 1 + np.exp(np.minimum(-hidden, 700))
            hidden = hidden @ self.parameters[at] + self.parameters[at + 1]
        return hidden.astype(np.float32)
