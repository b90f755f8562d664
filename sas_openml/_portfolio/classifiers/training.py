"""Fit one classifier on the training side of a fold."""

from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from sas_openml._config.spec import Spec
from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.loss import LOG_LOSS
from sas_openml._portfolio.classifiers.calibration import Calibration
from sas_openml._portfolio.learner import Model, Sample
from sas_openml._portfolio.protocols import Parts
from sas_openml._portfolio.training import Bag, Training


@dataclass(frozen=True, eq=False)
class _Member:
    """Answers for all classes, although its model knows only those `present` in its rows."""

    model: Model | None
    present: Ints
    frequencies: Floats
    calibration: Calibration

    def raw(self, X: Floats) -> Floats:
        probabilities = np.zeros((len(X), len(self.calibration.frequencies)))
        if len(X):
            probabilities[:, self.present] = (
                self.model.predict(X) if self.model else self.frequencies
            )
        totals = probabilities.sum(axis=1, keepdims=True)
        if bad := int((~(np.abs(totals - 1) < 0.01) | (probabilities < 0)).any(axis=1).sum()):
            raise ValueError(f"predicted NaN, or no probabilities, for {bad} of {len(X)} rows")
        return np.asarray(probabilities / totals)

    def predict(self, X: Floats) -> Floats:
        return self.calibration(self.raw(X))


@dataclass(frozen=True)
class ClassBag(Bag):
    def predict(self, X: Floats) -> Floats:
        """Map features of shape (rows, features) to probabilities of shape (rows, classes)."""
        return np.asarray(np.mean([model.predict(X) for model in self.models], axis=0))


@dataclass(frozen=True)
class ClassTraining(Training):
    n_classes: int = 2

    def fit(self, spec: Spec, rows: Ints, seed: int) -> Bag:
        return ClassBag((self._member(spec, rows, seed),), None)

    def bag(self, spec: Spec, parts: Parts, seed: int) -> tuple[Bag, Floats]:
        """One calibration, learnt on the unseen predictions, serves all the models."""
        is_all_rows = not len(parts[0][1])
        probes = [self.splitter.cut(round(0.8 * len(self.y)), seed)] if is_all_rows else parts
        members = [self._member(spec, rows, seed + n) for n, (rows, _) in enumerate(probes)]
        unseen = np.concatenate([rows for _, rows in probes])
        found = [one.raw(self.X[rows]) for one, (_, rows) in zip(members, probes, strict=True)]
        raw = np.concatenate(found)[unseen.argsort()]
        calibration = Calibration.learn(raw, self.y[np.sort(unseen)], self.y)
        if is_all_rows or (self.splitter.times is not None and len(parts) > 1):
            members = [self._member(spec, np.arange(len(self.y)), seed)]
        bag = ClassBag(tuple(replace(one, calibration=calibration) for one in members), None)
        return bag, calibration(raw[:0] if is_all_rows else raw)

    def _member(self, spec: Spec, rows: Ints, seed: int) -> _Member:
        whole = Sample(
            self.X, self.y, self.categorical, self.splitter, LOG_LOSS, seed, self.threads
        )
        present, codes, counts = np.unique(self.y[rows], return_inverse=True, return_counts=True)
        sample = replace(whole.subset(rows), y=cast(Floats, codes))
        model = spec.build(**spec.chosen).fit(sample) if sample.is_learnable else None
        plain = Calibration.learn(np.empty((0, self.n_classes)), np.empty(0), self.y[rows])
        return _Member(model, present.astype(int), counts / len(rows), plain)


def training_of(*fields: Any, n_classes: int) -> Training:
    """Return the `Training` of these fields, for classes if there are any."""
    return replace(ClassTraining(*fields), n_classes=n_classes) if n_classes else Training(*fields)
