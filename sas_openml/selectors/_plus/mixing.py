"""Weigh the votes, and the single best, by how well they choose on held-out rows."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from sas_openml._core.arrays import Floats

_TEMPERATURE = 0.03


def mixing_weights(votes: Floats, regrets: Floats) -> Floats:
    """Return convex weights for votes x rows x algorithms, whose last vote is the single best's.

    They minimise the total regret of a nearly hard choice, plus a pull towards equal weights that
    only many rows can overcome.
    """
    votes = votes.astype(np.float64)

    def objective(logits: Floats) -> tuple[float, Floats]:
        weights = softmax(logits)
        choice = softmax(-np.tensordot(weights, votes, 1) / _TEMPERATURE, axis=1)
        regret = (choice * regrets).sum(axis=1, keepdims=True)
        slope = np.tensordot(votes, choice * (regret - regrets), 2) / _TEMPERATURE
        gradient = weights * (slope - weights @ slope) + 2 * logits
        return regret.sum() + logits @ logits, gradient

    weights: Floats = softmax(minimize(objective, np.zeros(len(votes)), jac=True).x)
    return weights
