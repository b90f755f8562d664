"""What the methods built on LightGBM share: trees that cross-validation stops, fold by fold."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.loss import Loss, Objective
from sas_openml._core.splits import Splitter
from sas_openml.selectors._base import FROM_SPACE, Method, parameters
from sas_openml.selectors._chance import draw_seed
from sas_openml.selectors._checks import Count, Fraction, Seed

_OBJECTIVES = {Objective.ABSOLUTE: "l1", Objective.SQUARED: "l2", Objective.PINBALL: "quantile"}
_FOLDS = 3  # each has a model of its own, which stops by the rows that it did not see
_FEWEST_ROWS = 12  # Fewer leave too little in a fold to stop by.
# Large trees win on many rows, and only fit noise on few.
_ROWS_PER_LEAF = 200
_LEAVES_ALWAYS_ALLOWED = 16  # however few the rows


class BoostedTrees:
    """The mean of one booster for each fold, or a constant where there was nothing to learn."""

    def __init__(self, boosters: list[Any], constant: float = 0.0) -> None:
        self.boosters = boosters
        self.constant = constant

    def __call__(self, X: Floats, raw: bool = False) -> Floats:
        """Answer rows. With `raw`, a classifier gives logits in place of probabilities."""
        if not self.boosters:
            return np.full(len(X), self.constant)
        answers = [one.predict(X, raw_score=raw, num_threads=0) for one in self.boosters]
        return np.asarray(np.mean(answers, axis=0))

    def unseen(self, X: Floats, folds: Ints, raw: bool = False) -> Floats:
        """Answer each training row by the booster that did not learn from its fold."""
        # One row's answer gives the shape, and is already right if this is a constant.
        answers = self(X[:1], raw).repeat(len(X), axis=0)
        for fold, booster in enumerate(self.boosters):
            is_held_out = folds == fold
            answers[is_held_out] = booster.predict(X[is_held_out], raw_score=raw, num_threads=0)
        return answers


@parameters()
class BoostingMethod(Method):
    """The parameters and the fitting that the methods built on LightGBM share."""

    libraries = ("lightgbm",)
    keeps_rows = False

    n_estimators: Count = FROM_SPACE
    learning_rate: Fraction = FROM_SPACE
    num_leaves: Annotated[int, Field(ge=2, le=2**17)] = FROM_SPACE
    min_child_samples: Count = FROM_SPACE
    max_features: Fraction = FROM_SPACE
    random_state: Seed = None

    def _folds(self, splitter: Splitter) -> Ints:
        """Return the number of the fold that holds out each row."""
        folds = np.zeros(splitter.n_rows, np.intp)
        pairs = splitter.cross_folds(_FOLDS, draw_seed(self.random_state))
        for number, (_, held_out) in enumerate(pairs):
            folds[held_out] = number
        return folds

    def _boost(
        self,
        X: Floats,
        labels: Floats,
        loss: Loss | None,
        folds: Ints,
        weights: Floats | None = None,
        logits: Floats | None = None,
    ) -> BoostedTrees:
        """Fit `labels` under `loss` or, if that is None, the weighted chance that a label is 1.

        Given `logits` of shape (rows, classes), fit what to add to them to foresee the classes.
        """
        import lightgbm  # late, since it must not share a process with torch

        if len(X) < _FEWEST_ROWS or labels.min() == labels.max():
            usual = loss.best_constant(labels) if loss else np.average(labels, weights=weights)
            return BoostedTrees([], float(usual))

        n_outputs = 1 if logits is None else logits.shape[1]
        are_held_out = [folds == fold for fold in np.unique(folds)]
        patience = round(1 / self.learning_rate) + 2  # Shorter steps take longer to show a gain.
        result = lightgbm.cv(
            self._settings(len(X), loss, n_outputs),
            lightgbm.Dataset(X, labels, weight=weights, init_score=logits),
            self.n_estimators,
            folds=[(np.flatnonzero(~mask), np.flatnonzero(mask)) for mask in are_held_out],
            callbacks=[lightgbm.early_stopping(patience, verbose=False)],
            return_cvbooster=True,
        )
        # Reloading drops the trees past the best round, and the booster's hold on the data.
        texts = [booster.model_to_string() for booster in result["cvbooster"].boosters]
        return BoostedTrees([lightgbm.Booster(model_str=text) for text in texts])

    def _settings(self, n_rows: int, loss: Loss | None, n_outputs: int) -> dict[str, Any]:
        """Return LightGBM's parameters, with trees and bins that suit the number of rows."""
        most_leaves = max(n_rows // _ROWS_PER_LEAF, _LEAVES_ALWAYS_ALLOWED)
        small_leaf = max(2, n_rows // 30)  # or a small table would allow no split
        return {
            "objective": _OBJECTIVES.get(loss.objective, "multiclass") if loss else "binary",
            "num_class": n_outputs,
            "alpha": loss.quantile if loss else 0.5,
            "learning_rate": self.learning_rate,
            "num_leaves": min(self.num_leaves, most_leaves),
            "min_data_in_leaf": min(self.min_child_samples, small_leaf),
            "feature_fraction": self.max_features,
            "lambda_l2": 1.0,
            "min_data_in_bin": 1,
            # On few rows, scanning the bins takes most of the time.
            "max_bin": int(np.clip(n_rows // 40, 63, 255)),
            "seed": draw_seed(self.random_state),
            # OpenMP's own default, which OMP_NUM_THREADS and threadpoolctl set.
            "num_threads": 0,
            "deterministic": True,
            # Otherwise LightGBM times both layouts, and a clock would decide the result.
            "force_col_wise": True,
            "verbosity": -1,
        }
