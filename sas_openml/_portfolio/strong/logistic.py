"""Logistic regression on a basis, by which `splines` and `gaussian_process` fit classes.

Its penalty is given as the variance of the weights' prior, which is scikit-learn's `C`.
"""

import warnings
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from sas_openml._core.arrays import Floats
from sas_openml._portfolio import prices
from sas_openml._portfolio.learner import Predictor, Refitted, last_to_gain
from sas_openml._portfolio.protocols import Parts
from sas_openml._portfolio.sample import Sample
from sas_openml._portfolio.strong.inputs import Basis

_MOST_ROWS = 30_000
"""A model of so few weights gains little by more rows, and its time grows with them."""
_CHECK_ROWS = 5000
"""This many tell one penalty from the next."""
_FEWEST_ROWS_TO_SPLIT = 11
"""Fewer have none to spare, so they choose the penalty on themselves."""
_ITERATIONS = 120
"""A fit stops here even if it has not converged, which bounds the time of a loose penalty."""


@dataclass(frozen=True, eq=False)
class ClassifierOnBasis:
    """A classifier of scikit-learn's that was fitted on the columns of a basis."""

    basis: Basis
    model: Any

    def predict(self, X: Floats) -> Floats:
        return np.asarray(self.model.predict_proba(self.basis(X)))

    @property
    def row_seconds(self) -> float:
        return self.basis.row_seconds + prices.of_estimator(self.model)


def fit_logistic(sample: Sample, basis: Basis, variances: Sequence[float]) -> Predictor:
    """Fit all rows, under the one of the rising `variances` that suits some rows set aside."""
    train = check = sample
    if sample.n_rows >= _FEWEST_ROWS_TO_SPLIT:
        train, check = sample.at_most(_MOST_ROWS).renumbered_split()
    best = _loosened(basis, train, check, variances)
    return _fitted(sample, basis, best.C)


def refit_logistic(
    sample: Sample, parts: Parts, bases: Sequence[Basis], variances: Sequence[float]
) -> Refitted:
    """Fit each inner fold and then all rows, each on its own one of the `bases`.

    The first fold chooses the penalty for all.
    """
    (first_seen, first_unseen), *later = sample.seen_and_unseen(parts)
    first_basis, *later_bases, final_basis = bases
    check = first_unseen.at_most(_CHECK_ROWS)
    first = _loosened(first_basis, _bounded(first_seen), check, variances)
    inner = [ClassifierOnBasis(first_basis, first)]
    for (seen, _), basis in zip(later, later_bases, strict=True):
        inner.append(_fitted(seen, basis, first.C))
    return Refitted(inner, _fitted(sample, final_basis, first.C))


def _loosened(basis: Basis, train: Sample, check: Sample, variances: Sequence[float]) -> Any:
    """Loosen the penalty for as long as the `check` rows gain by it, and return that model."""
    train_columns = _columns(basis, train)
    check_columns = _columns(basis, check)
    # Each fit goes on from the one before.
    model = LogisticRegression(max_iter=_ITERATIONS, warm_start=True)
    by_variance = {}

    def misfit_under(variance: float) -> float:
        model.set_params(C=variance)
        _fit_quietly(model, train_columns, train.y)
        by_variance[variance] = deepcopy(model)
        return check.misfit(model.predict_proba(check_columns).astype(float))

    return by_variance[last_to_gain(variances, misfit_under)]


def _fitted(sample: Sample, basis: Basis, variance: float) -> ClassifierOnBasis:
    sample = _bounded(sample)
    model = LogisticRegression(C=variance, max_iter=_ITERATIONS)
    _fit_quietly(model, _columns(basis, sample), sample.y)
    return ClassifierOnBasis(basis, model)


def _fit_quietly(model: Any, columns: Floats, y: Floats) -> None:
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(columns, y)


def _columns(basis: Basis, sample: Sample) -> Floats:
    """Return the basis in single precision, in which a fit takes a third less time."""
    return basis(sample.X).astype(np.float32)


def _bounded(sample: Sample) -> Sample:
    """Draw about `_MOST_ROWS` rows, and lose no class."""
    _, first_of_each_class = np.unique(sample.y, return_index=True)
    shuffled = np.random.default_rng(sample.seed).permutation(sample.n_rows)
    return sample.take(np.union1d(first_of_each_class, shuffled[:_MOST_ROWS]))
