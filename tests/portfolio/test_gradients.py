"""The gradients that are written out by hand, against finite differences."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime

from sas_openml._portfolio.strong.perceptron import Pass, Weights
from sas_openml._portfolio.strong.process import _Evidence


def test_the_networks_gradient():
    rng = np.random.default_rng(0)
    weights = Weights.untrained(n_waved=2, n_muted=2, sizes=[3, 4, 4, 2], rng=rng)
    weights.vector[:] = rng.normal(0, 0.5, len(weights.vector))
    inputs, slopes = (rng.normal(size=(5, n)).astype(np.float32) for n in (3, 2))
    gradient = weights.zeros()
    Pass(weights, inputs).backward(slopes, gradient)

    def loss(at, change):
        moved = weights.copy()
        moved.vector[at] += change
        return (Pass(moved, inputs).outputs * slopes).sum()

    expected = [(loss(at, 0.005) - loss(at, -0.005)) / 0.01 for at in range(len(weights.vector))]
    assert gradient.vector == pytest.approx(expected, abs=1e-3)


def test_the_gaussian_processes_gradient():
    rng = np.random.default_rng(0)
    points, y, logs = rng.normal(size=(20, 3)), rng.normal(size=20), rng.normal(-1, 0.5, 4)
    expected = approx_fprime(logs, lambda at: _Evidence(at, points, y).surprise, 1e-6)
    assert _Evidence(logs, points, y).gradient() == pytest.approx(expected, abs=1e-3)
