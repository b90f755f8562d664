"""A network that adapts a blend to each row, once it has seen the learners' predictions."""

import numpy as np
from scipy.special import log_softmax, softmax

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.loss import Loss, Objective
from sas_openml._core.scenario import Rows
from sas_openml.selectors._blending import answers_of
from sas_openml.selectors._combiners.small_network import cross_fit, outputs_of
from sas_openml.selectors._scaling import FeatureScaler

WIDTH = 64  # of the hidden layer; a narrow one is cheap to run beside the learners
_STEP = 0.15  # An output of 1 moves the blend only so far, which keeps the first steps small.
_SMOOTHING = 0.03  # rounds off the kink of the absolute error, where its slope would jump
_FARTHEST = 30  # usual offsets, so that one wild prediction cannot carry the blend away
_LEAST_CHANCE = 1e-9  # keeps the logarithm of a probability finite


class Reweighting:
    """Moves a row's blend towards or away from each of its learners, and shifts it.

    `columns` are the blend and then the learners. Numbers are moved in units of the blend's mean
    miss, and probabilities as logarithms. A number counts as one class.
    """

    def fit(self, rows: Rows, columns: Floats, rng: np.random.Generator) -> Floats:
        """Learn to move the training rows' columns. Return them as moved without seeing the row."""
        target, _, loss = answers_of(rows)
        has_classes = columns.ndim == 3
        self.unit = 1.0 if has_classes else (np.abs(target - columns[:, 0]).mean() or 1.0)
        blended, offsets = self._split(columns)
        self.spreads = np.abs(offsets).mean(axis=(0, 2)).clip(1)[:, None]
        moves = self._moves(offsets)

        def objective(outputs: Floats, batch: Ints) -> tuple[Floats, Floats]:
            moved = blended[batch] + np.einsum("rm,rmc->rc", outputs, moves[batch])
            if loss.is_for_classes:
                costs, slopes = _log_loss(moved, target[batch])
            else:
                costs, slopes = _smooth_loss(moved - target[batch, None] / self.unit, loss)
            return costs, np.einsum("rc,rmc->rm", slopes, moves[batch])

        inputs = _inputs(rows.X, blended, offsets)
        self.scaler = FeatureScaler(inputs)
        no_move = np.zeros(moves.shape[1])
        self.network, unseen = cross_fit(
            self.scaler(inputs), objective, no_move, WIDTH, rows.splitter, rng
        )
        # A new row, however unusual, is moved no further than some training row was.
        self.bounds = (unseen.min(axis=0), unseen.max(axis=0))
        return self._moved(columns, unseen)

    def __call__(self, X: Floats, columns: Floats) -> Floats:
        blended, offsets = self._split(columns)
        outputs = outputs_of(self.network, self.scaler(_inputs(X, blended, offsets)))
        return self._moved(columns, outputs.clip(*self.bounds))

    def _split(self, columns: Floats) -> tuple[Floats, Floats]:
        """Return the blend as rows x classes, and the offsets as rows x learners x classes."""
        if columns.ndim == 3:
            values = np.log(columns + _LEAST_CHANCE)
        else:
            values = columns[..., None] / self.unit
        return values[:, 0], values[:, 1:] - values[:, :1]

    def _moves(self, offsets: Floats) -> Floats:
        """Return what each of the network's outputs adds, in shape (rows, outputs, classes).

        There is an output for each learner, and then one for each class.
        """
        n_rows, _, n_classes = offsets.shape
        towards_learners = (offsets / self.spreads).clip(-_FARTHEST, _FARTHEST)
        shifts = np.tile(np.eye(n_classes), (n_rows, 1, 1))
        return _STEP * np.concatenate([towards_learners, shifts], axis=1)

    def _moved(self, columns: Floats, outputs: Floats) -> Floats:
        """Return the columns with the blend that the network's outputs make."""
        blended, offsets = self._split(columns)
        moved = blended + (outputs[..., None] * self._moves(offsets)).sum(axis=1)
        new_blend = softmax(moved, axis=1) if columns.ndim == 3 else self.unit * moved[:, 0]
        # A learner that was not called goes on standing at the blend.
        is_at_blend = columns == columns[:, :1]
        return np.where(is_at_blend, new_blend[:, None], columns)


def _inputs(X: Floats, blended: Floats, offsets: Floats) -> Floats:
    return np.hstack([X, blended, offsets.reshape(len(X), -1)])


def _log_loss(logits: Floats, target: Floats) -> tuple[Floats, Floats]:
    """Return each row's log loss, and its slope in each logit."""
    is_true_class = target[:, None] == np.arange(logits.shape[1])
    costs = -log_softmax(logits, axis=1)[is_true_class]
    return costs, softmax(logits, axis=1) - is_true_class


def _smooth_loss(misses: Floats, loss: Loss) -> tuple[Floats, Floats]:
    """Return a smooth form of the loss for each prediction less its target, and its slope."""
    if loss.objective is Objective.SQUARED:
        return misses**2 / 2, misses
    # Twice the pinball loss is the absolute error plus a tilt, which is 0 for the median.
    tilt = 1 - 2 * loss.quantile
    sizes = np.sqrt(misses**2 + _SMOOTHING)
    return sizes + tilt * misses, misses / sizes + tilt
