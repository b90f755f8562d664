"""Fit one learner on the training side of a fold, to fill its column of the matrix."""

import time
from dataclasses import dataclass

import numpy as np

from sas_openml._config.spec import Need, Spec
from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.loss import ABSOLUTE, SQUARED, Loss
from sas_openml._core.splits import Splitter
from sas_openml._portfolio.learner import Constant, Model, Sample
from sas_openml._portfolio.protocols import Parts

_TIMED_ROWS = 1000


@dataclass(frozen=True)
class Bag:
    """A fitted learner: the mean of its models, each clipped to `bounds`. It can be pickled."""

    models: tuple[Model, ...]
    bounds: tuple[float, float] | None

    def predict(self, X: Floats) -> Floats:
        """Map features of shape (rows, features) to predictions of shape (rows,)."""
        total = np.zeros(len(X))
        for model in self.models if len(X) else ():
            predictions = np.asarray(model.predict(X), dtype=np.float64).reshape(len(X))
            if bad := int((~np.isfinite(predictions)).sum()):
                raise ValueError(f"predicted NaN or infinity for {bad} of {len(X)} rows")
            total += predictions if self.bounds is None else predictions.clip(*self.bounds)
        return total / len(self.models)


@dataclass(frozen=True)
class Predictions:
    train: Floats
    """For `selector_rows(parts)`, each by a model that did not see the row."""
    test: Floats
    fit_seconds: float
    predict_seconds: float
    serve_seconds: float
    """CPU time to answer the test rows from their features. The other two are wall time."""
    row_seconds: float
    """CPU time for one row of a batch, measured on training rows, so that a choice may use it."""


@dataclass(frozen=True)
class Training:
    """The training side of a fold. Test targets never get here."""

    X: Floats
    """Shape (rows, features). A gap is NaN, and the `categorical` columns hold codes."""
    y: Floats
    categorical: list[int]
    splitter: Splitter
    loss: Loss = ABSOLUTE
    clip: bool = True
    threads: int = 1

    def fit(self, spec: Spec, rows: Ints, seed: int) -> Bag:
        """Fit one model, which knows nothing of the other rows but the bounds of their targets."""
        # A learner that does not declare the need cannot come to depend on the run's loss.
        loss = self.loss if Need.LOSS in spec.needs else SQUARED
        whole = Sample(self.X, self.y, self.categorical, self.splitter, loss, seed, self.threads)
        sample = whole.subset(rows)
        if sample.is_learnable:
            model = spec.build(**spec.chosen).fit(sample)
        else:
            model = Constant(loss.best_constant(sample.y))
        return Bag((model,), (self.y.min(), self.y.max()) if self.clip else None)

    def validation_cost(self, model: Bag, rows: Ints) -> float:
        return float(self.loss.costs(self.y[rows], model.predict(self.X[rows])).mean())

    def bag(self, spec: Spec, parts: Parts, seed: int) -> tuple[Bag, Floats]:
        """Return what answers new rows, and the unseen predictions for `selector_rows(parts)`."""
        fitted = [self.fit(spec, rows, seed + number) for number, (rows, _) in enumerate(parts)]
        unseen = [rows for _, rows in parts]
        found = [one.predict(self.X[rows]) for one, rows in zip(fitted, unseen, strict=True)]
        if self.splitter.times is not None and len(parts) > 1:
            # Each part's model is starved of the latest rows, which tell most about the next.
            fitted = [self.fit(spec, np.arange(len(self.y)), seed)]
        bag = Bag(tuple(model for one in fitted for model in one.models), fitted[0].bounds)
        return bag, np.concatenate(found)[np.concatenate(unseen).argsort()]

    def predictions(self, spec: Spec, parts: Parts, X_test: Floats, seed: int) -> Predictions:
        """Fill one column of the matrix."""
        start = time.perf_counter()
        bag, train = self.bag(spec, parts, seed)
        fitted, cpu_so_far = time.perf_counter(), time.process_time()
        test = bag.predict(X_test)
        serve_seconds, done = time.process_time() - cpu_so_far, time.perf_counter()
        seconds = fitted - start, done - fitted, serve_seconds, self.row_seconds(bag)
        return Predictions(train, test, *seconds)

    def row_seconds(self, bag: Bag) -> float:
        rows = self.X[:: -(-len(self.X) // _TIMED_ROWS)]
        start = time.process_time()
        bag.predict(rows)
        return (time.process_time() - start) / len(rows)
