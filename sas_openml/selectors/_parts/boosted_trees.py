"""LightGBM as the rival methods use it: stopped by cross-validation, averaged over the folds."""

from typing import Any

import numpy as np
from sklearn.model_selection import KFold, PredefinedSplit

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.loss import Loss, Objective
from sas_openml.selectors._base import Method
from sas_openml.selectors._parts.settings import Count, Fraction, Leaves, Seed
from sas_openml.selectors._validation import Blocks

_OBJECTIVES = {Objective.ABSOLUTE: "l1", Objective.SQUARED: "l2", Objective.PINBALL: "quantile"}
_FOLDS = 3
_FEWEST_ROWS = 12
_ROWS_PER_LEAF, _LEAVES_ALWAYS_ALLOWED = 200, 16


class BoostedTrees:
    """The mean of some boosters, or a constant where there was nothing to learn from."""

    def __init__(self, boosters: list[Any], constant: float = 0.0) -> None:
        self.boosters, self.constant = boosters, constant

    def __call__(self, X: Floats, raw: bool = False) -> Floats:
        if not self.boosters:
            return np.full(len(X), self.constant)
        mean: Floats = np.mean(
            [one.predict(X, raw_score=raw, num_threads=0) for one in self.boosters], axis=0
        )
        return mean

    def unseen(self, X: Floats, folds: Ints, raw: bool = False) -> Floats:
        """Answer each training row by the booster that did not learn from its fold."""
        answers = self(X[:1], raw).repeat(len(X), axis=0)
        for fold, booster in enumerate(self.boosters):
            answers[folds == fold] = BoostedTrees([booster])(X[folds == fold], raw)
        return answers


class BoostingMethod(Method):
    """The parameters and the fitting that the methods built on LightGBM share."""

    keeps_rows = False

    n_estimators: Count
    learning_rate: Fraction
    num_leaves: Leaves
    min_child_samples: Count
    max_features: Fraction
    random_state: Seed

    def _folds(self, blocks: Blocks | None) -> Ints | None:
        return blocks.folds(_FOLDS, np.random.default_rng(self.random_state)) if blocks else None

    def _boost(
        self,
        X: Floats,
        labels: Floats,
        loss: Loss | None,
        folds: Ints | None,
        weights: Floats | None = None,
        logits: Floats | None = None,
    ) -> BoostedTrees:
        """Fit `labels` under `loss` or, if that is None, the weighted chance that one is 1.

        Given `logits` of shape (rows, classes), fit what to add to them to foresee the classes.
        """
        import lightgbm

        if len(X) < _FEWEST_ROWS or labels.min() == labels.max():
            usual = loss.best_constant(labels) if loss else np.average(labels, weights=weights)
            return BoostedTrees([], float(usual))
        seed = int(np.random.default_rng(self.random_state).integers(2**31))
        # Large trees win on many rows, and only fit noise on few.
        affordable_leaves = max(len(X) // _ROWS_PER_LEAF, _LEAVES_ALWAYS_ALLOWED)
        settings = {
            "objective": _OBJECTIVES.get(loss.objective, "multiclass") if loss else "binary",
            "num_class": 1 if logits is None else logits.shape[1],
            "alpha": loss.quantile if loss else 0.5,
            "learning_rate": self.learning_rate,
            "num_leaves": min(self.num_leaves, affordable_leaves),
            "min_data_in_leaf": min(self.min_child_samples, max(2, len(X) // 30)),
            "feature_fraction": self.max_features,
            "lambda_l2": 1.0,
            "min_data_in_bin": 1,
            # On few rows, scanning the bins takes most of the time.
            "max_bin": int(np.clip(len(X) // 40, 63, 255)),
            "seed": seed,
            # OpenMP's own default, which OMP_NUM_THREADS and threadpoolctl set.
            "num_threads": 0,
            "deterministic": True,
            "force_col_wise": True,
            "verbosity": -1,
        }
        splitter = (
            KFold(_FOLDS, shuffle=True, random_state=seed)
            if folds is None
            else PredefinedSplit(folds)
        )
        fitted = lightgbm.cv(
            settings,
            lightgbm.Dataset(X, labels, weight=weights, init_score=logits),
            self.n_estimators,
            folds=list(splitter.split(X)),
            callbacks=[lightgbm.early_stopping(round(1 / self.learning_rate) + 2, verbose=False)],
            return_cvbooster=True,
        )["cvbooster"]
        # Reloading drops the trees past the best round, and the booster's hold on the data.
        texts = [booster.model_to_string() for booster in fitted.boosters]
        return BoostedTrees([lightgbm.Booster(model_str=text) for text in texts])
