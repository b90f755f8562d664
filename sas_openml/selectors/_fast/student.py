"""What `sas_fast` learns from, and all that it needs to choose: an encoder and its personas."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from sklearn.cluster import MiniBatchKMeans

from sas_openml._core.arrays import Floats, Ints
from sas_openml.selectors._network import Network, silu
from sas_openml.selectors._plus.outcomes import EMBEDDING_SIZE
from sas_openml.selectors._plus.selector import SiamesePlusSelector

_MOST_ROWS = 100_000
_SWAPPED = 0.3
_START_ROWS = 4000
_PERSONA_RADIUS = 0.6
_LOG_FLOOR = 0.1


@dataclass(frozen=True, eq=False)
class DistillationData:
    inputs: Floats
    regrets: Floats
    head: Floats
    head_weights: Floats
    head_layer: list[Floats]


def distillation_data(
    teacher: SiamesePlusSelector, X: Floats, rng: np.random.Generator
) -> DistillationData:
    """Ask about each training row, and half as many with some features of a row that is like it.

    The voters who leave that row out answer for both, so that its luck is not learnt.
    """
    rows = rng.permutation(len(X))[:_MOST_ROWS]
    real = teacher.scaler_(X[rows])
    order = np.argsort(teacher.voters_[0].by_features.trees[0].apply(real), stable=True)
    real, askers = real[order], teacher.blind_encoder_[rows[order]]
    mixed = np.where(rng.random(real.shape) < _SWAPPED, np.roll(real, 1, axis=0), real)
    asked = np.r_[: len(real), len(real) + rng.permutation(len(real))[::2]][:_MOST_ROWS]
    features = np.vstack([real, mixed])[asked]
    scores, head = teacher.ask(features, np.tile(askers, 2)[asked])
    regrets = scores - scores.min(axis=1, keepdims=True)
    layer = [array[..., EMBEDDING_SIZE:] for array in teacher.networks_[0].parameters[-2:]]
    weights = teacher.outcomes_.label_weights
    return DistillationData(teacher.inputs_(features), regrets, head, weights, layer)


@dataclass(frozen=True, eq=False)
class Student:
    encoder: Network
    places: Floats  # personas x embedding
    regrets: Floats  # personas x algorithms

    def closeness(self, inputs: Floats) -> Floats:
        """Return rows x personas negative squared distances, less each row's highest."""
        places = self.places.astype(np.float64)
        closeness: Floats = self.encoder(inputs) @ (2 * places.T)
        closeness -= np.square(places).sum(axis=1)
        closeness -= closeness.max(axis=1, keepdims=True)
        return closeness

    def vote(self, closeness: Floats) -> Floats:
        """Return rows x algorithms mean regrets of the personas, the nearer counting more."""
        # The floor keeps out denormal numbers, which are slow.
        weights = np.exp(np.maximum(closeness.astype(np.float32), -60)).astype(np.float64)
        totals = weights @ np.column_stack([self.regrets, np.ones(len(self.regrets))])
        return (totals[:, :-1] / totals[:, -1:]).astype(np.float32)

    def always(self, algorithm: int) -> Self:
        """Return a student all of whose personas put `algorithm` first."""
        regrets = self.regrets.copy()
        regrets[:, algorithm] = regrets.min(axis=1) - 1e-3
        return replace(self, regrets=regrets)

    def reordered(self, personas: Ints) -> Self:
        return replace(self, places=self.places[personas], regrets=self.regrets[personas])


def first_student(
    teacher: Network, data: DistillationData, personas: int, size: int, rng: np.random.Generator
) -> Student:
    """Keep the hidden layers of a teacher's encoder, and find personas in what they know."""
    rows = rng.permutation(len(data.inputs))[:_START_ROWS]
    layers = teacher.parameters[:-2]
    hidden = silu(Network(layers, silu)(data.inputs[rows])).astype(np.float64)
    centre, regrets = hidden.mean(axis=0), data.regrets[rows]
    hidden -= centre
    axes = _telling_axes(hidden, regrets, data.head_layer[0], size)
    count = min(personas, len(rows))
    found = MiniBatchKMeans(
        count, init="random", n_init=1, max_iter=5, random_state=rng.integers(2**31)
    ).fit(hidden @ axes)
    scale = _PERSONA_RADIUS / max(np.sqrt(found.inertia_ / len(rows)), 0.05)
    totals = np.tile(regrets.mean(axis=0), (count, 1))
    np.add.at(totals, found.labels_, regrets)
    means = totals / (1 + np.bincount(found.labels_, minlength=count))[:, None]
    arrays = (scale * axes, -scale * centre @ axes, scale * found.cluster_centers_, means)
    weights, biases, places, means = (array.astype(np.float32) for array in arrays)
    return Student(Network([*layers, weights, biases], silu), places, means)


def _telling_axes(hidden: Floats, regrets: Floats, head: Floats, size: int) -> Floats:
    """Return the principal axes of what the hidden layer says of the regrets and of the head."""
    logs = np.log(regrets + _LOG_FLOOR)
    logs -= logs.mean(axis=1, keepdims=True)
    gram = hidden.T @ hidden
    ridge = (1e-3 * gram.diagonal().mean() + 1e-9) * np.eye(len(gram))
    parts = (np.linalg.solve(gram + ridge, hidden.T @ logs), head)
    both = np.hstack([part / (np.linalg.norm(hidden @ part) + 1e-6) for part in parts])
    axes: Floats = len(hidden) ** 0.5 * both @ np.linalg.eigh(both.T @ gram @ both)[1][:, -size:]
    return axes
