"""Weigh the votes, and the single best, by how well they choose on held-out rows."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from sas_openml._core.arrays import Floats

_TEMPERATURE = 0.03
_RETREATS = (0.0, 0.5, 0.75, 0.9, 1.0)


def mixing_weights(votes: Floats, regrets: Floats) -> Floats:
    """Return convex weights for votes x rows x algorithms, whose last vote is the single best's.

    They minimise the total regret of a nearly hard choice, plus a pull towards equal weights that
    only many rows can overcome. Then they move towards the single best as far as the hard choice
    gains by that: a soft choice undervalues a vote that is right by narrow margins.
    """
    votes = votes.astype(np.float64)

    def objective(logits: Floats) -> tuple[float, Floats]:
        weights = softmax(logits)
        choice = softmax(-np.tensordot(weights, votes, 1) / _TEMPERATURE, axis=1)
        regret = (choice * regrets).sum(axis=1, keepdims=True)
        slope = np.tensordot(votes, choice * (regret - regrets), 2) / _TEMPERATURE
        gradient = weights * (slope - weights @ slope) + 2 * logits
        return regret.sum() + logits @ logits, gradient

    def hard_regret(weights: Floats) -> float:
        chosen = np.tensordot(weights, votes, 1).argmin(axis=1)
        return float(regrets[np.arange(len(chosen)), chosen].sum())

    found = softmax(minimize(objective, np.zeros(len(votes)), jac=True).x)
    single_best = np.eye(len(votes))[-1]
    tried: list[Floats] = [(1 - way) * found + way * single_best for way in _RETREATS]
    return min(tried, key=hard_regret)
