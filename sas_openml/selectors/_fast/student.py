"""All that `sas_fast` needs to choose: an encoder, and personas that vote by their nearness."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from sas_openml._core.arrays import Floats, Ints
from sas_openml.selectors._network import Network

_LEAST_CLOSENESS = -60.0  # Smaller weights would be denormal numbers, which are slow.


@dataclass(frozen=True, eq=False)
class Student:
    """An encoder, and personas with their places in its embedding and their regrets."""

    encoder: Network
    places: Floats
    """Personas x embedding."""
    regrets: Floats
    """Personas x algorithms."""

    def closeness(self, inputs: Floats) -> Floats:
        """Return rows x personas negative squared distances, less each row's highest."""
        # -|x - p|^2 = 2 x.p - |p|^2 - |x|^2, and the last term is the same for all personas.
        places = self.places.astype(np.float64)
        closeness: Floats = self.encoder(inputs) @ (2 * places.T)
        closeness -= np.square(places).sum(axis=1)
        closeness -= closeness.max(axis=1, keepdims=True)
        return closeness

    def vote(self, closeness: Floats) -> Floats:
        """Return rows x algorithms: the personas' mean regrets, in which the nearer count more."""
        # Single precision is quicker, and drops the last bits, which depend on the batch.
        log_weights = np.maximum(closeness.astype(np.float32), _LEAST_CLOSENESS)
        weights = np.exp(log_weights).astype(np.float64)
        # The last column adds up the weights, so that one product gives all the sums.
        totals = weights @ np.column_stack([self.regrets, np.ones(len(self.regrets))])
        return (totals[:, :-1] / totals[:, -1:]).astype(np.float32)

    def always(self, algorithm: int) -> Self:
        """Return a student all of whose personas put `algorithm` first."""
        regrets = self.regrets.copy()
        regrets[:, algorithm] = regrets.min(axis=1) - 1e-3
        return replace(self, regrets=regrets)

    def reordered(self, personas: Ints) -> Self:
        """Return the same student with its personas in this order."""
        return replace(self, places=self.places[personas], regrets=self.regrets[personas])
