"""Train all the encoders at once, as one batched network, each on its own rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.errors import InputError
from sas_openml.selectors._parts.devices import resolve_device, small_network_mode
from sas_openml.selectors._parts.network import Network, silu
from sas_openml.selectors._plus.folds import Fold
from sas_openml.selectors._plus.optimiser import RotatedAdam, one_cycle
from sas_openml.selectors._plus.outcomes import EMBEDDING_SIZE, Costs, SignedErrors
from sas_openml.selectors._validation import Blocks

History = dict[str, list[float]]

_GROUP_ROWS = 64
_REGRET_CAP = 10.0
_SHARPNESS = 4.0
_HISTORY_POINTS = 20
_JUDGED_ROWS = 2048


@dataclass(frozen=True)
class Recipe:
    steps: int
    second_steps: int
    batch_size: int
    learning_rate: float
    weight_decay: float
    siamese_weight: float
    head_weight: float
    device: str


def train(
    networks: Sequence[Network],
    folds: Sequence[Fold],
    blocks: Blocks | None,
    inputs: Floats,
    outcomes: Costs | SignedErrors,
    recipe: Recipe,
    rng: np.random.Generator,
) -> tuple[list[Network], History]:
    """Return each network trained on its own fold, and the history of their mean loss.

    Noisy tables want a short training and clean ones a long one, so the longer second cycle is
    kept only if it lowers the loss on held-out rows.
    """
    model = _Model(networks, blocks, inputs, outcomes, recipe)
    with small_network_mode():
        points = _cycle(model, folds, range(recipe.steps), rng)
        trained = model.networks()
        if recipe.second_steps:
            size = _whole_groups(min(*(len(fold.held_out) for fold in folds), _JUDGED_ROWS))
            unseen = np.stack([fold.held_out[:size] for fold in folds])
            loss = model.measure(unseen)[0]
            steps = range(recipe.steps, recipe.steps + recipe.second_steps)
            more = _cycle(model, folds, steps, rng)
            if model.measure(unseen)[0] < loss:
                trained, points = model.networks(), points + more[1:]
    if not recipe.siamese_weight:
        trained = [
            _embed_head(network, inputs[folds[0].kept[:_JUDGED_ROWS]]) for network in trained
        ]
    columns = map(list, zip(*points, strict=True))
    return trained, dict(zip(("step", "loss", "pair_accuracy"), columns, strict=True))


def _embed_head(network: Network, inputs: Floats) -> Network:
    """Make an embedding that no loss has shaped the principal components of the head."""
    head = network(inputs)[:, EMBEDDING_SIZE:].astype(np.float64)
    found = np.linalg.svd(head - head.mean(axis=0), full_matrices=False).Vh[:EMBEDDING_SIZE]
    axes = np.pad(found.T, ((0, 0), (0, EMBEDDING_SIZE - len(found))))
    for array in network.parameters[-2:]:
        array[..., :EMBEDDING_SIZE] = array[..., EMBEDDING_SIZE:] @ axes
    return network


def _cycle(
    model: "_Model", folds: Sequence[Fold], steps: range, rng: np.random.Generator
) -> list[tuple[int, float, float]]:
    """Train at a rate that rises and then falls. Return steps with their loss and pair accuracy."""
    recipe = model.recipe
    size = _whole_groups(min(recipe.batch_size, *(len(fold.kept) for fold in folds)))
    batches = np.stack([_batches(fold.kept, len(steps), size, rng) for fold in folds], axis=1)
    probe = np.stack([fold.kept[:size] for fold in folds])
    rates = one_cycle(recipe.learning_rate, len(steps))
    recorded = set(np.linspace(steps.start, steps.stop, _HISTORY_POINTS + 1).round())
    optimiser = RotatedAdam(model.parameters, recipe.learning_rate, recipe.weight_decay)
    points = []
    for step, batch, rate in zip(steps, batches, rates, strict=True):
        if step in recorded:
            points.append((step, *model.measure(probe)))
        optimiser.zero_grad()
        torch.autograd.backward(model.loss(batch)[0])
        optimiser.param_groups[0]["lr"] = rate
        optimiser.step()
    return [*points, (steps.stop, *model.measure(probe))]


def vote_regret(embedding: Tensor, regrets: Tensor, blocks: Tensor | None = None) -> Tensor:
    """Return the expected regret when each row lets the others of its group vote for it.

    Both are groups x rows x columns. Nearer rows count more, so every pair is pulled together or
    pushed apart by as much as the one's advice helps or harms the other. Rows with one number in
    `blocks` do not vote for each other.
    """
    own = 1e9 * torch.eye(embedding.shape[1], device=embedding.device)
    if blocks is not None:
        own = 1e9 * (blocks[:, :, None] == blocks[:, None])
    # The negative squared distance, less a term that is the same along each row.
    penalty = own + embedding.square().sum(dim=2)[:, None]
    closeness = torch.baddbmm(-penalty, embedding, embedding.mT, alpha=2)
    choice = (-_SHARPNESS * (closeness.softmax(dim=2) @ regrets)).softmax(dim=2)
    return (choice * regrets).sum(dim=2).mean()


class _Model:
    def __init__(
        self,
        networks: Sequence[Network],
        blocks: Blocks | None,
        inputs: Floats,
        outcomes: Costs | SignedErrors,
        recipe: Recipe,
    ) -> None:
        self.recipe, self.device = recipe, resolve_device(recipe.device)
        layers = zip(*(map(np.atleast_2d, each.parameters) for each in networks), strict=True)
        self.parameters = [self._tensor(np.stack(layer)).requires_grad_() for layer in layers]
        self.inputs, self.labels = self._tensor(inputs), self._tensor(outcomes.labels)
        self.blocks = torch.as_tensor(blocks.of_row, device=self.device) if blocks else None
        self.label_weights = self._tensor(outcomes.label_weights)
        self.regrets = self._tensor(np.minimum(outcomes.regrets, _REGRET_CAP))

    def loss(self, batch: Ints) -> tuple[Tensor, Tensor]:
        """Return the loss on networks x rows, and the outputs that place the rows."""
        rows = torch.as_tensor(batch.ravel(), device=self.device)
        hidden = self.inputs.index_select(0, rows).view(*batch.shape, -1)
        for at in range(0, len(self.parameters), 2):
            weights, biases = self.parameters[at : at + 2]
            hidden = torch.baddbmm(biases, functional.silu(hidden) if at else hidden, weights)
        embedding, head = hidden.flatten(0, 1).tensor_split([EMBEDDING_SIZE], dim=1)
        labels = self.labels.index_select(0, rows)
        misses = functional.smooth_l1_loss(head, labels, beta=0.2, reduction="none")
        loss = self.recipe.head_weight * (misses @ self.label_weights).mean()
        if not self.recipe.siamese_weight:
            return loss, head
        group = min(_GROUP_ROWS, batch.shape[1])
        groups = (batch.size // group, group, -1)
        regrets = self.regrets.index_select(0, rows).view(groups)
        blocks = None if self.blocks is None else self.blocks[rows].view(groups[:2])
        regret = vote_regret(embedding.reshape(groups), regrets, blocks)
        return loss + self.recipe.siamese_weight * regret, embedding

    def measure(self, probe: Ints) -> tuple[float, float]:
        """Return the loss and the pair accuracy."""
        with torch.no_grad():
            loss, embedding = self.loss(probe)
        if not loss.isfinite():
            raise InputError("Training diverged. Lower learning_rate.")
        return float(loss), pair_accuracy(embedding, self.regrets[probe.ravel()])

    def networks(self) -> list[Network]:
        layers = [tensor.detach().cpu().numpy().copy() for tensor in self.parameters]
        layers[1::2] = [biases[:, 0] for biases in layers[1::2]]
        return [Network(list(own), silu) for own in zip(*layers, strict=True)]

    def _tensor(self, array: Floats) -> Tensor:
        return torch.as_tensor(array, dtype=torch.float32, device=self.device)


def pair_accuracy(embedding: Tensor, regrets: Tensor) -> float:
    """Return the share of pairs of rows that are near in both spaces or far in both."""
    return float((_near_next_row(embedding) == _near_next_row(regrets)).float().mean())


def _near_next_row(points: Tensor) -> Tensor:
    distances = (points - points.roll(1, 0)).square().sum(dim=1)
    return distances <= distances.median()


def _whole_groups(rows: int) -> int:
    return rows if rows < _GROUP_ROWS else rows - rows % _GROUP_ROWS


def _batches(rows: Ints, steps: int, size: int, rng: np.random.Generator) -> Ints:
    """Return steps x size rows. No batch holds a row twice, for it would vote for itself."""
    per_epoch = len(rows) // size
    epochs = [rng.permutation(rows)[: per_epoch * size] for _ in range(-(-steps // per_epoch))]
    return np.concatenate(epochs).reshape(-1, size)[:steps]
