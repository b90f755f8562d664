"""Train all the encoders at once, as one batched network, each on its own rows."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor

from sas_openml._core.arrays import Floats, Ints
from sas_openml.selectors._network import Network, silu
from sas_openml.selectors._plus.outcomes import EMBEDDING_SIZE
from sas_openml.selectors._plus.selector import SiamesePlusSelector
from sas_openml.selectors._training import (
    RotatedAdam,
    Trainer,
    arrays,
    evenly_spaced,
    forward,
    head_loss,
    one_cycle,
    small_network_mode,
)
from sas_openml.selectors._validation import FoldRows

_REGRET_CAP = 10.0
_HISTORY_POINTS = 20
_JUDGED_ROWS = 2048


class HeadTrainer(Trainer):
    def __init__(self, settings: SiamesePlusSelector, start: list[Network], X: Floats) -> None:
        super().__init__(settings.device)
        self.settings, self.X, outcomes = settings, X, settings.outcomes_
        layers = zip(*(map(np.atleast_2d, each.parameters) for each in start), strict=True)
        self.layers = self.parameters(map(np.stack, layers))
        self.inputs, self.labels = self.tensor(X), self.tensor(outcomes.labels)
        self.label_weights = self.tensor(outcomes.label_weights)
        self.regrets = self.tensor(np.minimum(outcomes.regrets, _REGRET_CAP))

    def train(
        self, folds: Sequence[FoldRows], steps: int, second_steps: int, rng: np.random.Generator
    ) -> list[Network]:
        """Noisy tables want a short training and clean ones a long one.

        So the second cycle is kept only if it lowers the loss on held-out rows.
        """
        with small_network_mode():
            trained = self._cycle([fold.kept for fold in folds], 0, steps, rng)
            if second_steps:
                unseen = _first_rows([fold.held_out for fold in folds], _JUDGED_ROWS)
                loss, history = self.measure(unseen)[0], self.history.copy()
                longer = self._cycle([fold.kept for fold in folds], steps, second_steps, rng)
                if self.measure(unseen)[0] < loss:
                    trained = longer
                else:
                    self.history = history
        for network in trained:
            _embed_head(network, self.X[folds[0].kept[:_JUDGED_ROWS]])
        return trained

    def _cycle(
        self, rows: list[Ints], done: int, steps: int, rng: np.random.Generator
    ) -> list[Network]:
        probe = _first_rows(rows, self.settings.batch_size)
        batches = np.stack([_batches(own, steps, probe.shape[1], rng) for own in rows], axis=1)
        recorded = evenly_spaced(done, done + steps, _HISTORY_POINTS) - self.history.keys()
        optimiser = RotatedAdam(self.layers, self.settings.weight_decay)
        for step in self.steps([optimiser], one_cycle(self.settings.learning_rate, steps), batches):
            if done + step in recorded:
                self.history[done + step] = self.measure(probe)
        layers = arrays(self.layers)
        layers[1::2] = [biases[:, 0] for biases in layers[1::2]]
        return [Network(list(own), silu) for own in zip(*layers, strict=True)]

    def loss(self, batch: Ints) -> tuple[Tensor, Tensor]:
        rows = self.tensor(batch.ravel())
        outputs = forward(self.layers, self.inputs.index_select(0, rows).view(*batch.shape, -1))
        head = outputs.flatten(0, 1)[:, EMBEDDING_SIZE:]
        return head_loss(head, self.labels.index_select(0, rows), self.label_weights), head


def _embed_head(network: Network, inputs: Floats) -> None:
    """Make the embedding, which no loss shapes, the principal components of the head."""
    head = network(inputs)[:, EMBEDDING_SIZE:].astype(np.float64)
    found = np.linalg.svd(head - head.mean(axis=0), full_matrices=False).Vh[:EMBEDDING_SIZE]
    axes = np.pad(found.T, ((0, 0), (0, EMBEDDING_SIZE - len(found))))
    for array in network.parameters[-2:]:
        array[..., :EMBEDDING_SIZE] = array[..., EMBEDDING_SIZE:] @ axes


def _first_rows(rows: list[Ints], most: int) -> Ints:
    size = min(most, *map(len, rows))
    return np.stack([own[:size] for own in rows])


def _batches(rows: Ints, steps: int, size: int, rng: np.random.Generator) -> Ints:
    """Return steps x size rows. No batch holds a row twice."""
    per_epoch = len(rows) // size
    epochs = [rng.permutation(rows)[: per_epoch * size] for _ in range(-(-steps // per_epoch))]
    return np.concatenate(epochs).reshape(-1, size)[:steps]
