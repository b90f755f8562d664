"""Settle on held-out rows how much each kind of vote counts, and how much the single best."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from sas_openml._core.arrays import Floats

# So low that the choice is nearly hard, and yet it has a gradient.
_TEMPERATURE = 0.03
# How much of the way towards the single best is tried.
_RETREATS = (0.0, 0.5, 0.75, 0.9, 1.0)


def mixed(weights: Floats, votes: Floats) -> Floats:
    """Return rows x algorithms scores: the weighted sum of votes x rows x algorithms."""
    return np.tensordot(weights, votes, 1)


def mixing_weights(votes: Floats, regrets: Floats) -> Floats:
    """Return weights that sum to 1, for votes whose last is that of the single best.

    They minimise the total regret of a nearly hard choice, plus a pull towards equal weights that
    only many rows can overcome. Then they move towards the single best as far as the hard choice
    gains by that, since a soft choice undervalues a vote that is right by narrow margins.
    """
    votes = votes.astype(np.float64)

    def objective_and_gradient(logits: Floats) -> tuple[float, Floats]:
        weights = softmax(logits)
        choice = softmax(-mixed(weights, votes) / _TEMPERATURE, axis=1)
        regret = (choice * regrets).sum(axis=1, keepdims=True)
        by_weight = np.tensordot(votes, choice * (regret - regrets), 2) / _TEMPERATURE
        by_logit = weights * (by_weight - weights @ by_weight)
        return regret.sum() + logits @ logits, by_logit + 2 * logits

    def hard_regret(weights: Floats) -> float:
        chosen = mixed(weights, votes).argmin(axis=1)
        return float(regrets[np.arange(len(chosen)), chosen].sum())

    best_logits = minimize(objective_and_gradient, np.zeros(len(votes)), jac=True).x
    found = softmax(best_logits)
    single_best = only_single_best(len(votes))
    tried: list[Floats] = [(1 - way) * found + way * single_best for way in _RETREATS]
    return min(tried, key=hard_regret)


def only_single_best(n_votes: int) -> Floats:
    """Return the weights under which every row gets the single best."""
    return np.asarray(np.eye(n_votes)[-1])
