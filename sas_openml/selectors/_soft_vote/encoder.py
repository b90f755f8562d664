"""The network that both sides of the vote share: it embeds a row and its voters alike."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sas_openml._core.arrays import Floats
from sas_openml.selectors._network import Network, silu

# At the start, only near neighbours in the features have a say, and training widens the vote where
# it has to. On the development tables, that gained more than a start at which all rows vote alike.
_FIRST_SCALE = 3.0


@dataclass(frozen=True, eq=False)
class Encoder:
    """A perceptron with two hidden layers, plus a linear shortcut around them."""

    network: Network
    shortcut: Floats
    """Inputs x embedding. It keeps rows apart that differ in their features alone."""

    @classmethod
    def untrained(cls, n_inputs: int, width: int, size: int, rng: np.random.Generator) -> Self:
        """Return an encoder with random weights, whose embedding has `size` columns."""
        network = Network.untrained([n_inputs, width, width, size], rng, silu, _FIRST_SCALE)
        shortcut = rng.normal(0, 0.5 * _FIRST_SCALE / np.sqrt(n_inputs), (n_inputs, size))
        return cls(network, shortcut.astype(np.float32))

    @classmethod
    def of(cls, parameters: list[Floats]) -> Self:
        """Return the encoder that has these `parameters`."""
        *layers, shortcut = parameters
        return cls(Network(layers, silu), shortcut)

    @property
    def parameters(self) -> list[Floats]:
        """Each layer's weights and biases, and then the shortcut."""
        return [*self.network.parameters, self.shortcut]

    def __call__(self, inputs: Floats) -> Floats:
        # In double precision, as in `Network`, so that the batch does not show in the result.
        direct = inputs.astype(np.float64) @ self.shortcut
        return np.asarray(self.network(inputs) + direct.astype(np.float32))
