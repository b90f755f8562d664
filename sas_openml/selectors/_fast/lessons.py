"""What `sas_fast` learns from: rows, and what `sas_plus` expects on them."""

from dataclasses import dataclass

import numpy as np

from sas_openml._core.arrays import Floats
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
    return Lessons(teacher.inputs_(features), regrets, head, teacher.outcomes_.label_weights)
