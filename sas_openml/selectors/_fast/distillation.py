"""Ask the teacher what it would choose, and make a first student from one of its networks."""

from dataclasses import dataclass

import numpy as np
from sklearn.cluster import MiniBatchKMeans

from sas_openml._core.arrays import Floats
from sas_openml.selectors._chance import draw_seed
from sas_openml.selectors._fast.student import Student
from sas_openml.selectors._network import Network, silu
from sas_openml.selectors._plus.sas_plus import SiamesePlusSelector
from sas_openml.selectors._scaling import above_lowest

_MOST_ROWS = 100_000  # This bounds the time that the teacher takes to answer.
_SWAPPED = 0.3  # the share of a made-up row's features that come from a second row
_START_ROWS = 4000  # enough to place a few hundred personas
# The typical distance from a row to its persona at the start, so that a few personas share a vote.
_PERSONA_RADIUS = 0.6
_LOG_FLOOR = 0.1  # keeps the logarithm of a regret of 0 finite


@dataclass(frozen=True, eq=False)
class Lessons:
    """The teacher's answers on some rows, from which the student learns."""

    inputs: Floats
    regrets: Floats
    """Rows x algorithms: the teacher's scores above each row's lowest."""
    head: Floats
    """Rows x labels: what the teacher's networks predict."""
    head_weights: Floats
    """What each label counts for in the loss."""
    network: Network
    """One of the teacher's networks, from which the student starts."""


def lessons_of(teacher: SiamesePlusSelector, X: Floats, rng: np.random.Generator) -> Lessons:
    """Ask about each training row, and half as many with some features of a row that is like it.

    The voters who leave that row out answer for both, so that less of its luck is learnt.
    """
    rows = rng.permutation(len(X))[:_MOST_ROWS]
    real = teacher.scaler_(X[rows])
    # In the order of one tree's leaves, each row follows one that is like it.
    leaves = teacher.voters_[0].by_features.trees[0].apply(real)
    by_leaf = np.argsort(leaves, stable=True)
    real = real[by_leaf]
    blind = teacher.blind_encoder_[rows[by_leaf]]

    is_swapped = rng.random(real.shape) < _SWAPPED
    made_up = np.where(is_swapped, np.roll(real, 1, axis=0), real)
    half = rng.permutation(len(real))[::2]
    features = np.vstack([real, made_up[half]])[:_MOST_ROWS]
    blind = np.concatenate([blind, blind[half]])[:_MOST_ROWS]

    scores, head = teacher._unseen_answers(features, blind)
    return Lessons(
        inputs=teacher.inputs_(features),
        regrets=above_lowest(scores),
        head=head,
        head_weights=teacher.outcomes_.label_weights,
        network=teacher.networks_[0],
    )


def first_student(
    lessons: Lessons, n_personas: int, embedding_size: int, rng: np.random.Generator
) -> Student:
    """Keep the hidden layers of the teacher's network, and find personas in what they know."""
    rows = rng.permutation(len(lessons.inputs))[:_START_ROWS]
    regrets = lessons.regrets[rows]
    *hidden_layers, to_head, _ = lessons.network.parameters
    before_activation = Network(hidden_layers, silu)(lessons.inputs[rows])
    hidden = silu(before_activation)
    centre = hidden.mean(axis=0)
    hidden -= centre
    axes = _telling_axes(hidden, regrets, to_head, embedding_size)

    count = min(n_personas, len(rows))
    seed = draw_seed(rng)
    clustering = MiniBatchKMeans(count, init="random", n_init=1, max_iter=5, random_state=seed)
    personas = clustering.fit_predict(hidden @ axes)
    radius = np.sqrt(clustering.inertia_ / len(rows))
    scale = _PERSONA_RADIUS / max(radius, 0.05)  # The floor is for rows that all coincide.

    # Each persona has the mean row as one more member, so that none is empty.
    totals = np.tile(regrets.mean(axis=0), (count, 1))
    np.add.at(totals, personas, regrets)
    sizes = 1 + np.bincount(personas, minlength=count)

    weights = (scale * axes).astype(np.float32)
    biases = (-scale * centre @ axes).astype(np.float32)
    return Student(
        encoder=Network([*hidden_layers, weights, biases], silu),
        places=(scale * clustering.cluster_centers_).astype(np.float32),
        regrets=(totals / sizes[:, None]).astype(np.float32),
    )


def _telling_axes(hidden: Floats, regrets: Floats, to_head: Floats, size: int) -> Floats:
    """Return the principal axes of what the hidden layer says of the regrets and of the head."""
    logs = np.log(regrets + _LOG_FLOOR)
    logs -= logs.mean(axis=1, keepdims=True)
    gram = hidden.T @ hidden
    ridge = (1e-3 * gram.diagonal().mean() + 1e-9) * np.eye(len(gram))
    to_regrets = np.linalg.solve(gram + ridge, hidden.T @ logs)

    # Scaled to one size, the two count alike.
    parts = [part / (np.linalg.norm(hidden @ part) + 1e-6) for part in (to_regrets, to_head)]
    to_both = np.hstack(parts)
    rising_axes = np.linalg.eigh(to_both.T @ gram @ to_both).eigenvectors
    return np.asarray(np.sqrt(len(hidden)) * to_both @ rising_axes[:, -size:])
