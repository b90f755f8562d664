"""A fitted method, alone and with the learners that it calls. Model folders hold these."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.errors import InputError
from sas_openml._core.task import Task, task_of
from sas_openml._estimator.explanation import Explainer
from sas_openml._portfolio import Bag
from sas_openml._sources.tables.featurizer import Featurizer
from sas_openml.selectors._base import Combiner, Method
from sas_openml.selectors._calls import decide


@dataclass(frozen=True)
class Router:
    featurizer: Featurizer
    method: Method
    algorithms: tuple[str, ...]

    def choices(self, X: Floats) -> Ints:
        """Return a position in `algorithms` for each encoded row."""
        if isinstance(self.method, Combiner):
            raise InputError(
                f"{type(self.method).__name__} blends learners, and chooses none. "
                "Fit a selector, such as sas_fast."
            )
        return np.asarray(decide(self.method, X).choices) if len(X) else np.arange(0)


@dataclass(frozen=True)
class Model:
    router: Router
    bags: dict[int, Bag]
    """By position in the router's algorithms. A learner that is never called is not kept."""
    classes: tuple[str, ...]
    """Empty for numbers. Labels that came from Python keep their type."""
    explainer: Explainer
    probes: Floats
    """Made-up rows. While it answers them as it did when it was saved, it still works."""
    rows_id: str
    """A hash of its training rows."""

    @property
    def task(self) -> Task:
        return task_of(self.classes)

    @property
    def called(self) -> list[str]:
        return [self.router.algorithms[index] for index in self.bags]

    def answers(self, X: Floats) -> tuple[Floats, Ints | None]:
        """Return the predictions for encoded rows, and a selector's choices."""
        predictions, method = np.zeros((len(X), *self.task.shape)), self.router.method
        if not isinstance(method, Combiner):
            choices = self.router.choices(X)
            for index in np.unique(choices).tolist():
                predictions[choices == index] = self.bags[index].predict(X[choices == index])
            return predictions, choices
        if not len(X):
            return predictions, None
        found = {index: bag.predict(X) for index, bag in self.bags.items()}
        unread = next(iter(found.values()), predictions)
        columns = [found.get(index, unread) for index in range(len(self.router.algorithms))]
        return np.asarray(decide(method, X, np.stack(columns, axis=1)).predictions), None

    def table(self, X: Floats, explained: bool = False) -> pd.DataFrame:
        """Return the answers for encoded rows as `predict` writes them."""
        predictions, choices = self.answers(X)
        labels = np.array(self.router.algorithms)
        table = pd.DataFrame(self.task.columns(predictions))
        if choices is not None:
            table.insert(1, "learner", labels[choices])
        if explained:
            table = table.assign(**self.explainer.columns(X, choices, labels, self.classes))
        return table

    def probe(self) -> Floats:
        """Return its answers to the probes, and each learner's own."""
        own = (bag.predict(self.probes) for bag in self.bags.values())
        return np.stack([self.answers(self.probes)[0], *own])

    def repeats(self, probed: Floats) -> bool:
        """Whether it still gives these answers, up to another processor's rounding."""
        return bool(np.allclose(self.probe(), probed, rtol=1e-12, atol=1e-4 * np.ptp(probed)))
