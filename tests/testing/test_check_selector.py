import numpy as np
import pytest
from sklearn.linear_model import Ridge

from sas_openml.selectors import Combiner, Selector
from sas_openml.testing import check_selector


class Nearest(Selector):
    def __init__(self, random_state=None):
        self.random_state = random_state

    def fit(self, X, costs, *, target=None, predictions=None):
        self.known_, self.costs_ = np.nan_to_num(X[:, 0]), costs
        return self

    def predict_scores(self, X):
        return self.costs_[np.abs(np.nan_to_num(X[:, :1]) - self.known_).argmin(axis=1)]


class Backwards(Nearest):
    def predict_scores(self, X):
        return -super().predict_scores(X)


class Unseeded(Nearest):
    def fit(self, X, costs, **_):
        return super().fit(X, costs + np.random.default_rng().random(costs.shape) / 100)


class ScalesByBatch(Nearest):
    def predict_scores(self, X):
        return super().predict_scores(X) / len(X)


class LooksAtTheFirstRow(Nearest):
    def predict_scores(self, X):
        return super().predict_scores(X) + np.nan_to_num(X[0, 0])


class RenamesItsArgument(Nearest):
    def __init__(self, depth=1):
        self.max_depth = depth


class KeepsALambda(Nearest):
    def fit(self, X, costs, **_):
        self.function_ = lambda: None
        return super().fit(X, costs)


class Remembers(Nearest):
    def fit(self, X, costs, **_):
        self.fits_ = getattr(self, "fits_", 0) + 1
        return super().fit(X, costs * self.fits_)


class ReturnsNothing(Nearest):
    def fit(self, X, costs, **_):
        super().fit(X, costs)


class ChangesItsInput(Nearest):
    def fit(self, X, costs, **_):
        costs /= 2
        return super().fit(X, costs)


class ReturnsChoices(Nearest):
    def predict_scores(self, X):
        return super().predict_scores(X).argmin(axis=1)


class PredictsOtherwise(Nearest):
    def predict(self, X):
        return np.zeros(len(X), dtype=int)


class LetsGapsThrough(Nearest):
    def predict_scores(self, X):
        return super().predict_scores(X) + 0 * X[:, :1]


class NeedsATarget(Nearest):
    def fit(self, X, costs, *, target=None, predictions=None):
        return super().fit(X, costs + 0 * target[:, None])


class TakesTheLargest(Combiner):
    def fit(self, X, costs, **_):
        return self

    def combine(self, X, predictions):
        return predictions.max(axis=1)


def test_a_sound_selector_passes_and_is_left_unfitted():
    selector = Nearest()
    check_selector(selector)
    assert vars(selector) == {"random_state": None}


@pytest.mark.parametrize(
    ("selector", "faults"),
    [
        (Backwards, ["misses a planted winner"]),
        (Unseeded, ["ignores its seed"]),
        (ScalesByBatch, ["depend on the batch"]),
        (LooksAtTheFirstRow, ["depend on row order", "depend on the batch"]),
        (RenamesItsArgument, ["cannot be cloned"]),
        (KeepsALambda, ["cannot be pickled"]),
        (Remembers, ["remembers an earlier fit"]),
        (ReturnsNothing, ["must return self"]),
        (ChangesItsInput, ["changes its arguments"]),
        (ReturnsChoices, ["must return shape (90, 3), not (90,)"]),
        (PredictsOtherwise, ["not the argmin"]),
        (LetsGapsThrough, ["missing values"]),
        (NeedsATarget, ["no target"]),
        (TakesTheLargest, ["misses a planted gain"]),
        (Ridge, ["must derive from"]),
    ],
)
def test_each_fault_is_named_and_nothing_else(selector, faults):
    with pytest.raises(AssertionError) as raised:
        check_selector(selector)
    listed = str(raised.value).splitlines()[1:]
    assert all(fault in line for fault, line in zip(faults, listed, strict=True))


def test_a_baseline_need_not_learn():
    check_selector(Backwards, learns=False)
