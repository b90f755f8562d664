"""`sas_plus` as formats 1 and 2 hold it, whose networks put out an embedding before their head."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from sas_openml._core.arrays import Floats, Ints
from sas_openml.selectors._plus.outcomes import ADJUSTMENT, SignedErrors
from sas_openml.selectors._plus.sas_plus import SiamesePlusSelector
from sas_openml.selectors._plus.voting import equal_weights

_EMBEDDING_SIZE = 8  # the first outputs of an old model's networks were its embedding


def _without_embedding(state: dict[str, Any]) -> SiamesePlusSelector:
    """Convert format 2's, whose embedding had no part in any choice."""
    networks = []
    for network in state["networks_"]:
        *hidden_layers, weights, biases = network.parameters
        to_head = [weights[:, _EMBEDDING_SIZE:], biases[_EMBEDDING_SIZE:]]
        networks.append(replace(network, parameters=[*hidden_layers, *to_head]))
    for name in ("index_", "indexed_", "snapshots_"):
        state.pop(name, None)
    state["history_"].pop("pair_accuracy", None)
    selector = object.__new__(SiamesePlusSelector)
    selector.__dict__.update(state, networks_=networks)
    return selector


class _PlusWithEmbeddingVotes(SiamesePlusSelector):
    """In format 1, the nearest rows in each network's embedding vote too, and come first."""

    def _heads(self, features: Floats) -> Floats:
        return super()._heads(features)[..., _EMBEDDING_SIZE:]

    def _neighbourhoods(self, number: int, features: Floats, head: Floats) -> list[csr_array]:
        embedding = self.networks_[number](self.inputs_(features))[:, :_EMBEDDING_SIZE]
        near = vars(self.voters_[number])["by_embedding"]
        _, found = near.index.query(embedding, near.k)
        by_embedding = equal_weights(near.rows[found], near.size)
        return [by_embedding, *super()._neighbourhoods(number, features, head)]


class _DenoisedErrors(SignedErrors):
    """Format 1 had a third ballot: the mean over both signs of what no learner explains."""

    residual: Floats

    def read(self, voters: Ints, at_voters: Floats, at_queries: Floats) -> list[Floats]:
        observed, moved = super().read(voters, at_voters, at_queries)
        luck = self.residual[voters] - ADJUSTMENT * at_voters[:, len(self.spread)]
        adjusted = self.adjusted_errors(voters, at_voters, at_queries)
        mirrored = self.costs_of(adjusted + 2 * luck[:, np.newaxis])
        return [observed, moved, (moved + mirrored) / 2]


_IN = "sas_openml.selectors._plus."
FORMAT_1: dict[str, Any] = {
    _IN + "neighbourhoods:Nearest": "types:SimpleNamespace",
    _IN + "outcomes:SignedErrors": f"{__name__}:_DenoisedErrors",
    _IN + "selector:SiamesePlusSelector": f"{__name__}:_PlusWithEmbeddingVotes",
}
FORMAT_2: dict[str, Any] = {_IN + "selector:SiamesePlusSelector": _without_embedding}
