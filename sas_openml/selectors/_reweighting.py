"""A network that adapts a blend to each row, once it has seen the learners' predictions."""

import numpy as np
from scipy.special import log_softmax, softmax

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.loss import Objective
from sas_openml.selectors._fixed_mix import MixData
from sas_openml.selectors._scaling import FeatureScaler
from sas_openml.selectors._small_network import answers, cross_fit

WIDTH = 64
_STEP, _SMOOTHING, _FARTHEST = 0.15, 0.03, 30


class Reweighting:
    """Moves a row's blend towards or away from each of its learners, and shifts it.

    `columns` are the blend and then the learners. Probabilities are moved as logarithms.
    """

    def __init__(self, data: MixData, columns: Floats) -> None:
        self.unit = 1.0 if columns.ndim == 3 else np.abs(data.target - columns[:, 0]).mean() or 1.0
        self.spreads = np.abs(self._split(columns)[1]).mean(axis=(0, 2)).clip(1)[:, None]
        self.scaler = FeatureScaler(self._inputs(data.X, columns))

    def fit(self, data: MixData, columns: Floats, rng: np.random.Generator) -> Floats:
        """Return the columns as moved by networks that did not see the row."""
        (level, _), moves, loss = self._split(columns), self._moves(columns), data.loss

        def objective(outputs: Floats, rows: Ints) -> tuple[Floats, Floats]:
            moved = level[rows] + np.einsum("rm,rmc->rc", outputs, moves[rows])
            if loss.is_for_classes:
                truth = data.target[rows, None] == np.arange(moved.shape[1])
                costs, slopes = -log_softmax(moved, axis=1)[truth], softmax(moved, axis=1) - truth
            else:
                missed, tilt = moved - data.target[rows, None] / self.unit, 1 - 2 * loss.quantile
                size = np.sqrt(missed**2 + _SMOOTHING)
                costs, slopes = size + tilt * missed, missed / size + tilt
                if loss.objective is Objective.SQUARED:
                    costs, slopes = missed**2 / 2, missed
            return costs, np.einsum("rc,rmc->rm", slopes, moves[rows])

        inputs, start = self.scaler(self._inputs(data.X, columns)), np.zeros(moves.shape[1])
        self.network, unseen = cross_fit(inputs, objective, start, WIDTH, data.blocks, rng)
        self.bounds = unseen.min(axis=0), unseen.max(axis=0)
        return self._moved(columns, unseen)

    def __call__(self, X: Floats, columns: Floats) -> Floats:
        outputs = answers(self.network, self.scaler(self._inputs(X, columns)))
        return self._moved(columns, outputs.clip(*self.bounds))

    def _split(self, columns: Floats) -> tuple[Floats, Floats]:
        """Return the blend, rows x classes, and the learners' offsets. A number is one class."""
        values = np.log(columns + 1e-9) if columns.ndim == 3 else columns[..., None] / self.unit
        return values[:, 0], values[:, 1:] - values[:, :1]

    def _inputs(self, X: Floats, columns: Floats) -> Floats:
        level, offsets = self._split(columns)
        return np.hstack([X, level, offsets.reshape(len(X), -1)])

    def _moves(self, columns: Floats) -> Floats:
        """Return what each of the network's outputs adds, in shape (rows, outputs, classes)."""
        offsets = (self._split(columns)[1] / self.spreads).clip(-_FARTHEST, _FARTHEST)
        shifts = np.tile(np.eye(offsets.shape[2]), (len(offsets), 1, 1))
        return _STEP * np.concatenate([offsets, shifts], axis=1)

    def _moved(self, columns: Floats, outputs: Floats) -> Floats:
        moved = self._split(columns)[0] + (outputs[..., None] * self._moves(columns)).sum(axis=1)
        blended = softmax(moved, axis=1) if columns.ndim == 3 else self.unit * moved[:, 0]
        # A learner that was not called goes on standing at the blend.
        return np.where(columns == columns[:, :1], blended[:, None], columns)
