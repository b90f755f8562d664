"""The methods built on LightGBM: stopped by cross-validation, and averaged over the folds."""

from collections.abc import Callable
from itertools import combinations
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field
from scipy.special import softmax
from sklearn.model_selection import KFold, PredefinedSplit

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.loss import SQUARED, Loss, Objective
from sas_openml.selectors._base import FROM_SPACE, Combiner, Method, Selector, checked, parameters
from sas_openml.selectors._blending import best_weights, blend, needed
from sas_openml.selectors._checks import Count, Fraction, Seed
from sas_openml.selectors._scaling import FeatureScaler, regrets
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
        answers = [one.predict(X, raw_score=raw, num_threads=0) for one in self.boosters]
        return np.asarray(np.mean(answers, axis=0))

    def unseen(self, X: Floats, folds: Ints, raw: bool = False) -> Floats:
        """Answer each training row by the booster that did not learn from its fold."""
        answers = self(X[:1], raw).repeat(len(X), axis=0)
        for fold, booster in enumerate(self.boosters):
            answers[folds == fold] = BoostedTrees([booster])(X[folds == fold], raw)
        return answers


@parameters()
class BoostingMethod(Method):
    """The parameters and the fitting that the methods built on LightGBM share."""

    keeps_rows = False

    n_estimators: Count = FROM_SPACE
    learning_rate: Fraction = FROM_SPACE
    num_leaves: Annotated[int, Field(ge=2, le=2**17)] = FROM_SPACE
    min_child_samples: Count = FROM_SPACE
    max_features: Fraction = FROM_SPACE
    random_state: Seed = None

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
        at_random = KFold(_FOLDS, shuffle=True, random_state=seed)
        fitted = lightgbm.cv(
            settings,
            lightgbm.Dataset(X, labels, weight=weights, init_score=logits),
            self.n_estimators,
            folds=list((at_random if folds is None else PredefinedSplit(folds)).split(X)),
            callbacks=[lightgbm.early_stopping(round(1 / self.learning_rate) + 2, verbose=False)],
            return_cvbooster=True,
        )["cvbooster"]
        # Reloading drops the trees past the best round, and the booster's hold on the data.
        texts = [booster.model_to_string() for booster in fitted.boosters]
        return BoostedTrees([lightgbm.Booster(model_str=text) for text in texts])


@parameters("gbm_regression")
class BoostingSelector(BoostingMethod, Selector):
    """Predicts how much more each algorithm costs than the single best, and takes the lowest.

    Where cross-validation finds nothing to learn, that leaves the single best.
    """

    @checked
    def fit(self, X: Floats, costs: Floats, *, groups: Ints | None, time: Ints | None) -> Self:
        self.scaler_ = FeatureScaler(X, keep_gaps=True)
        features, excess = self.scaler_(X), regrets(costs)
        differences = excess - excess[:, [excess.mean(axis=0).argmin()]]
        blocks = Blocks.of(groups, time)
        folds = self._folds(blocks)
        self.models_ = [
            self._boost(features, _softened(column), SQUARED, folds) for column in differences.T
        ]
        if blocks and folds is not None:
            unseen = np.column_stack([model.unseen(features, folds) for model in self.models_])
            if blocks.gain_on_single_best(unseen, excess) <= 0:
                self.models_ = [BoostedTrees([], mean) for mean in differences.mean(axis=0)]
        return self

    @checked
    def predict_scores(self, X: Floats) -> Floats:
        features = self.scaler_(X)
        return np.column_stack([model(features) for model in self.models_])


def _softened(differences: Floats) -> Floats:
    """Shrink differences far above their mean size, on which squared loss would spend its trees."""
    size = np.abs(differences).mean() or 1.0
    return np.asarray(size * np.arcsinh(differences / size))


@parameters("pairwise")
class PairwiseSelector(BoostingMethod, Selector):
    """One classifier for each two algorithms, weighted by their difference, as in SATzilla.

    The algorithm that loses the fewest duels wins; the duels' probabilities break ties.
    """

    @checked
    def fit(self, X: Floats, costs: Floats, *, groups: Ints | None, time: Ints | None) -> Self:
        self.scaler_, self.n_algorithms_ = FeatureScaler(X, keep_gaps=True), costs.shape[1]
        features, excess, blocks = self.scaler_(X), regrets(costs), Blocks.of(groups, time)
        folds = self._folds(blocks)
        pairs = list(combinations(range(costs.shape[1]), 2))
        self.duels_ = {
            (a, b): self._duel(features, excess[:, b] - excess[:, a], folds) for a, b in pairs
        }
        if blocks and folds is not None:
            unseen = self._losses(len(X), lambda duel: duel.unseen(features, folds))
            if blocks.gain_on_single_best(unseen, excess) <= 0:
                self.duels_ = {(a, b): _constant(excess[:, b] - excess[:, a]) for a, b in pairs}
        return self

    def _duel(self, features: Floats, lead: Floats, folds: Ints | None) -> BoostedTrees:
        decided = lead != 0
        if not decided.any() or (folds is not None and not np.isin(folds, folds[decided]).all()):
            return _constant(lead)
        wins, stakes = (lead[decided] > 0).astype(float), np.abs(lead[decided])
        folds = None if folds is None else folds[decided]
        return self._boost(features[decided], wins, None, folds, stakes / stakes.mean())

    @checked
    def predict_scores(self, X: Floats) -> Floats:
        features = self.scaler_(X)
        return self._losses(len(X), lambda duel: duel(features))

    def _losses(self, n_rows: int, chances: Callable[[BoostedTrees], Floats]) -> Floats:
        losses = np.zeros((n_rows, self.n_algorithms_))
        for (first, second), duel in self.duels_.items():
            edge = chances(duel) - 0.5
            outcome = np.sign(edge) + edge / self.n_algorithms_
            losses[:, first] -= outcome
            losses[:, second] += outcome
        return losses


def _constant(lead: Floats) -> BoostedTrees:
    """The first algorithm's share of all that is at stake."""
    return BoostedTrees([], 0.5 + lead.sum() / (2 * np.abs(lead).sum() or 1))


@parameters("stacking")
class StackingCombiner(BoostingMethod, Combiner):
    """The best weighted mean of the learners, plus LightGBM on what that misses."""

    @checked
    def fit(
        self,
        X: Floats,
        costs: Floats,
        *,
        target: Floats,
        predictions: Floats,
        loss: Loss,
        groups: Ints | None,
        time: Ints | None,
    ) -> Self:
        target, predictions = needed(self, target), needed(self, predictions)
        self.weights_ = best_weights(target, predictions, loss)
        return self.fit_correction(X, target, predictions, loss, Blocks.of(groups, time))

    def fit_correction(
        self,
        X: Floats,
        target: Floats,
        predictions: Floats,
        loss: Loss,
        blocks: Blocks | None,
        margin: float = 0.0,
    ) -> Self:
        """Learn what the blend by `weights_` misses. Given `blocks`, keep only a `sure_gain`."""
        if loss.is_for_classes:
            labels, logits = target, self._logits(predictions)
        else:
            missed = blend(target[:, None] - predictions, self.weights_)
            self.unit_ = np.abs(missed).mean() or 1.0
            labels, logits = missed / self.unit_, None
        inputs = self._inputs(X, predictions)
        self.scaler_ = FeatureScaler(inputs, keep_gaps=True)
        features, folds = self.scaler_(inputs), self._folds(blocks)
        self.correction_ = self._boost(features, labels, loss, folds, logits=logits)
        if blocks and folds is not None:
            constant = BoostedTrees([], 0 if loss.is_for_classes else loss.best_constant(labels))
            unseen = (trees.unseen(features, folds, True) for trees in (constant, self.correction_))
            before, after = (loss.costs(target, self._corrected(predictions, by)) for by in unseen)
            if blocks.sure_gain(before - after, margin) <= 0:
                self.correction_ = constant
        self.called_ = self.weights_ > 0
        for booster in self.correction_.boosters:
            uses = booster.feature_importance()[-predictions[0].size :]
            self.called_ |= uses.reshape(len(self.weights_), -1).any(axis=1)
        return self

    @checked
    def combine(self, X: Floats, predictions: Floats) -> Floats:
        return self.corrected_blend(X, predictions)

    def corrected_blend(self, X: Floats, predictions: Floats) -> Floats:
        correction = self.correction_(self.scaler_(self._inputs(X, predictions)), raw=True)
        return self._corrected(predictions, correction)

    def _corrected(self, predictions: Floats, correction: Floats) -> Floats:
        if predictions.ndim == 2:
            return np.asarray(blend(predictions, self.weights_) + self.unit_ * correction)
        logits = self._logits(predictions) + correction.reshape(len(predictions), -1)
        return np.asarray(softmax(logits, axis=1))

    def _logits(self, probabilities: Floats) -> Floats:
        return np.asarray(np.log(blend(probabilities, self.weights_) + 1e-9))

    def _inputs(self, X: Floats, predictions: Floats) -> Floats:
        blended = blend(predictions, self.weights_)[:, None]
        offsets = predictions - blended
        return np.hstack([X, blended.reshape(len(X), -1), offsets.reshape(len(X), -1)])
