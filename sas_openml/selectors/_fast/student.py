"""All that `sas_fast` needs to choose: an encoder, and each persona's place and regrets."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from sklearn.cluster import MiniBatchKMeans

from sas_openml._core.arrays import Floats, Ints
from sas_openml.selectors._fast.lessons import Lessons
from sas_openml.selectors._parts.network import Network, silu
from sas_openml.selectors._plus.outcomes import EMBEDDING_SIZE

_START_ROWS = 4000
_PERSONA_RADIUS = 0.6
_LOG_FLOOR = 0.1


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
    teacher: Network, lessons: Lessons, personas: int, size: int, rng: np.random.Generator
) -> Student:
    """Keep the hidden layers of a teacher's encoder, and find personas in what they know."""
    rows = rng.permutation(len(lessons.inputs))[:_START_ROWS]
    *layers, last, _ = teacher.parameters
    hidden = silu(Network(layers, silu)(lessons.inputs[rows])).astype(np.float64)
    centre, regrets = hidden.mean(axis=0), lessons.regrets[rows]
    hidden -= centre
    axes = _telling_axes(hidden, regrets, last[:, EMBEDDING_SIZE:], size)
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
