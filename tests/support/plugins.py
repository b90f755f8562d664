"""A user's own methods and optimizer, whose answers are known."""

import zlib

import numpy as np
from amltk import Trial
from amltk.optimization import Optimizer
from ConfigSpace import ConfigurationSpace, Float

from sas_openml.selectors import Combiner, Selector


class LowGetsB(Selector):
    def fit(self, X, costs):
        return self

    def predict_scores(self, X):
        return np.column_stack([np.zeros(len(X)), X[:, 0] - 25])


class Scripted(Selector):
    """Makes the `choices` that are listed under the `checksum` of the rows, or else the `usual`."""

    def __init__(self, usual=0, choices=None):
        self.usual = usual
        self.choices = choices

    def fit(self, X, costs):
        return self

    def predict(self, X):
        return np.array((self.choices or {}).get(checksum(X), [self.usual] * len(X)))


def checksum(X):
    return str(zlib.crc32(X.tobytes()))


class Tunable(Selector):
    """Names the target and the predictions, and always takes the algorithm `k`."""

    def __init__(self, k=0, model=None, random_state=None):
        self.k = k
        self.model = model
        self.random_state = random_state

    @classmethod
    def config_space(cls):
        return ConfigurationSpace({"k": (0, 2)})

    def fit(self, X, costs, *, target=None, predictions=None):
        return self

    def predict(self, X):
        return np.full(len(X), self.k if self.model is None else int(self.model.alpha))


class CostsOnly(Tunable):
    def fit(self, X, costs, *, target=None, predictions=None, loss="its own"):
        assert (target, predictions, loss) == (None, None, "its own")
        return self


class Exact(Combiner):
    def fit(self, X, costs):
        return self

    def combine(self, X, predictions):
        return X[:, 0]


class AnswersAsSecond(Exact):
    def combine(self, X, predictions):
        return predictions[:, 1]


class Shifted(Combiner):
    """Its cost is how far `x` lies from 2."""

    def __init__(self, x=7.0, rate=0.5):
        self.x = x
        self.rate = rate

    @classmethod
    def config_space(cls):
        rate = Float("rate", (0.01, 10), default=0.5, log=True)
        return ConfigurationSpace({"x": Float("x", (0, 8), default=7), "rate": rate})

    def fit(self, X, costs):
        if self.rate > 9.99:
            raise ValueError("too quick")
        return self

    def combine(self, X, predictions):
        return X[:, 0] + self.x - 2


class Bisection(Optimizer):
    """A user's own, which learns from what it is told."""

    @classmethod
    def preferred_parser(cls):
        return "configspace"

    @classmethod
    def create(cls, *, space, metrics, bucket=None, seed=None):
        made = cls([metrics], bucket)
        ((made.name, entry),) = space.search_space(parser="configspace").items()
        made.ends = {entry.lower: None, entry.upper: None}
        return made

    def ask(self, n=None):
        untried = [x for x, cost in self.ends.items() if cost is None]
        x = untried[0] if untried else np.mean(sorted(self.ends, key=self.ends.get)[:2])
        return Trial.create(str(x), {self.name: x}, metrics=self.metrics, bucket=self.bucket)

    def tell(self, report):
        self.ends[report.config[self.name]] = report.values["validation_cost"]
