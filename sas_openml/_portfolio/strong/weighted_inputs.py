"""Inputs that are stretched by their use to a small forest, so that distances follow the target."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

from sas_openml._core.arrays import Floats
from sas_openml._portfolio.protocols import Parts
from sas_openml._portfolio.sample import Sample
from sas_openml._portfolio.strong.inputs import NumericInputs

# The forest only has to rank the inputs, so it can be small.
_TREES = 16
_FOREST_ROWS = 5000
_LEAF_ROWS = 3
"""Splits of the last few rows fit noise, and would lend importance to useless inputs."""
_LEAST_SPREAD = 0.1
"""Added to each input's spread, so that dividing by it does not blow up a rare label."""


@dataclass(frozen=True, eq=False)
class WeightedInputs:
    """Gives the `inputs`, each multiplied by its `stretch`."""

    inputs: NumericInputs
    stretch: Floats

    @classmethod
    def learn(cls, sample: Sample, emphasis: float) -> Self:
        """Stretch each input by its importance to the power of `emphasis`."""
        inputs = NumericInputs.learn(sample)
        importances = _importances(sample, inputs, _TREES)
        return cls._stretched(sample, inputs, importances**emphasis)

    @classmethod
    def learn_for_refit(
        cls, sample: Sample, parts: Parts, emphasis: float
    ) -> tuple[list[Self], Self]:
        """Return each inner fold's, from its share of the trees, and one from all those trees."""
        inputs = NumericInputs.learn(sample)
        n_trees = math.ceil(_TREES / len(parts))
        by_fold = [_importances(seen, inputs, n_trees) for seen in sample.seen_in(parts)]
        inner = [cls._stretched(sample, inputs, importances**emphasis) for importances in by_fold]
        pooled = np.mean(by_fold, axis=0)
        return inner, cls._stretched(sample, inputs, pooled**emphasis)

    @classmethod
    def _stretched(cls, sample: Sample, inputs: NumericInputs, weights: Floats) -> Self:
        """Give each input a spread in proportion to its weight."""
        points = inputs(sample.at_most(_FOREST_ROWS).X)
        stretch = weights / (points.std(axis=0) + _LEAST_SPREAD)
        if sample.loss.is_for_classes:
            # The root of the mean squared distance between two rows, which so becomes 1.
            size = np.sqrt(2 * (points * stretch).var(axis=0).sum())
        else:
            size = stretch.max()
        return cls(inputs, stretch / (size or 1))

    def __call__(self, X: Floats) -> Floats:
        return self.inputs(X) * self.stretch

    @property
    def row_seconds(self) -> float:
        return self.inputs.row_seconds


def _importances(sample: Sample, inputs: NumericInputs, n_trees: int) -> Floats:
    """Return each input's importance to a forest, which is never quite 0."""
    few = sample.at_most(_FOREST_ROWS)
    if sample.loss.is_for_classes:
        # A classifier tries fewer inputs for each split, so it needs more trees.
        forest = ExtraTreesClassifier(2 * n_trees)
    else:
        forest = ExtraTreesRegressor(n_trees)
    forest.set_params(min_samples_leaf=_LEAF_ROWS, random_state=sample.seed)
    forest.fit(inputs(few.X), few.y)
    return np.asarray(np.nan_to_num(forest.feature_importances_) + 1e-6)
