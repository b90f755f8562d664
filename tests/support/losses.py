"""Losses as a user writes them, for the `fit` of a method."""

import numpy as np

from sas_openml import Loss


def pinball(quantile):
    def costs(target, predictions):
        return (target - predictions) * (quantile - (target < predictions))

    return Loss("pinball", costs, "pinball", quantile)


ABSOLUTE = Loss("absolute", lambda target, found: np.abs(found - target))
SQUARED = Loss("squared", lambda target, found: (found - target) ** 2, "squared")
LOG_LOSS = Loss("log loss", lambda y, chances: -np.log(chances[range(len(y)), y]), "log_loss")
ZERO_ONE = Loss("zero-one", lambda y, chances: chances.argmax(axis=1) != y, "zero_one")
