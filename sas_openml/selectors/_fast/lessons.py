"""What `sas_fast` learns from: rows, and what `sas_plus` expects on them."""

from dataclasses import dataclass

import numpy as np

from sas_openml._core.arrays import Floats, Ints
from sas_openml.selectors._plus import SiamesePlusSelector

_MOST_ROWS = 100_000
_SWAPPED = 0.3


@dataclass(frozen=True, eq=False)
class Lessons:
    inputs: Floats
    regrets: Floats
    head: Floats
    head_weights: Floats


def draw_lessons(teacher: SiamesePlusSelector, X: Floats, rng: np.random.Generator) -> Lessons:
    """Ask about each training row, and about a copy with some features of a row that is like it.

    One encoder's voters answer for a row, at a fraction of the cost: the student averages anyway.
    For a training row it is those that leave the row out, or the answer would hold its luck.
    """
    rows = rng.permutation(len(X))[:_MOST_ROWS]
    real = teacher.scaler_(X[rows])
    alike = real[np.argsort(teacher.voters_[0].by_features.trees[0].apply(real), stable=True)]
    mixed = np.where(rng.random(alike.shape) < _SWAPPED, np.roll(alike, 1, axis=0), alike)
    features = np.vstack([real, mixed])
    askers: Ints = np.append(
        teacher.blind_encoder_[rows], rng.integers(teacher.n_encoders, size=len(rows))
    )
    scores, head = teacher.ask(features, askers)
    regrets = scores - scores.min(axis=1, keepdims=True)
    return Lessons(teacher.inputs_(features), regrets, head, teacher.outcomes_.label_weights)
