"""Quick maths against slow maths. No answer shows these formulas, so their names are private."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.gaussian_process.kernels import Matern

from sas_openml._portfolio.strong.matern import Evidence, kernel
from sas_openml._portfolio.strong.perceptron import ForwardPass, Weights
from sas_openml._portfolio.strong.weighted_ridge import Ridge


def test_the_networks_gradient():
    rng = np.random.default_rng(0)
    weights = Weights.untrained(n_waved=2, n_muted=2, sizes=[3, 4, 4, 2], rng=rng)
    weights.vector[:] = rng.normal(0, 0.5, len(weights.vector))
    inputs = rng.normal(size=(5, 3)).astype(np.float32)
    slopes = rng.normal(size=(5, 2)).astype(np.float32)
    gradient = weights.zeros()
    ForwardPass(weights, inputs).backward(slopes, gradient)

    def loss(at, change):
        moved = weights.copy()
        moved.vector[at] += change
        return (ForwardPass(moved, inputs).outputs * slopes).sum()

    expected = [(loss(at, 0.005) - loss(at, -0.005)) / 0.01 for at in range(len(weights.vector))]
    assert gradient.vector == pytest.approx(expected, abs=1e-3)


def test_the_gaussian_processes_kernel_is_scikit_learns_matern():
    points = np.random.default_rng(0).normal(size=(70, 3))
    expected = Matern(length_scale=5**0.5, nu=2.5)(points, points[:9])
    np.testing.assert_allclose(kernel(points, points[:9]), expected)


def test_the_gaussian_processes_gradient():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(20, 3))
    y = rng.normal(size=20)
    logs = rng.normal(-1, 0.5, 4)
    expected = approx_fprime(logs, lambda at: Evidence(at, points, y).surprise, 1e-6)
    assert Evidence(logs, points, y).gradient() == pytest.approx(expected, abs=1e-3)


def test_ridges_left_out_residuals_are_those_of_refitting():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(12, 2))
    y = X @ [100, 200] + 5 + rng.normal(size=12)
    fit = Ridge(X).fit(y)
    design = np.column_stack([X, np.ones(12)])
    refits = [np.linalg.lstsq(np.delete(design, row, 0), np.delete(y, row))[0] for row in range(12)]
    np.testing.assert_allclose(fit.residuals, y - (design * refits).sum(axis=1), atol=0.3)
    np.testing.assert_allclose([*fit.slopes, fit.intercept], [100, 200, 5], atol=1)
