"""What the strong learners share: checked settings, and features and target on helpful scales."""

from abc import abstractmethod
from numbers import Integral, Real
from typing import Any

import numpy as np

from sas_openml._core.errors import InputError
from sas_openml._portfolio.learner import (
    OUR_KEYS,
    SCALE_TARGET,
    Constant,
    Learner,
    Predictor,
    Refitted,
    without_our_keys,
)
from sas_openml._portfolio.protocols import Parts
from sas_openml._portfolio.sample import Sample
from sas_openml._portfolio.strong.scaling import Restore, on_helpful_scales


class StrongLearner(Learner):
    """A learner that fits the run's loss. A subclass sees and answers scaled rows only."""

    follows_loss = True

    @property
    def settings(self) -> dict[str, Any]:
        """The parameters of its file in `configspaces`, with what was chosen."""
        return without_our_keys(self.defaults | self.chosen)

    @abstractmethod
    def fit_scaled(self, sample: Sample) -> Predictor:
        """Fit a target of about unit spread, or classes that are all present."""

    def refit_scaled(self, sample: Sample, parts: Parts) -> Refitted:
        """Do as `fit_scaled` for the inner folds, and then for all rows."""
        inner = [self.fit_scaled(seen) for seen in sample.seen_in(parts)]
        return Refitted(inner, self.fit_scaled(sample))

    def fit(self, sample: Sample) -> Predictor:
        scaled, restore = self._scaled(sample)
        if not scaled.is_learnable:  # the trend leaves nothing
            return restore(Constant(scaled.y[0]))
        return restore(self.fit_scaled(scaled))

    def refit(self, sample: Sample, parts: Parts) -> Refitted:
        scaled, restore = self._scaled(sample)
        if not scaled.can_learn_from(parts):
            return super().refit(sample, parts)
        models = self.refit_scaled(scaled, parts)
        inner = [restore(model) for model in models.inner]
        return Refitted(inner, restore(models.final))

    def _scaled(self, sample: Sample) -> tuple[Sample, Restore]:
        return on_helpful_scales(sample, may_bend=self.chosen.get(SCALE_TARGET, True))

    def check(self, label: str) -> None:
        super().check(label)
        for key in sorted(self.chosen.keys() - OUR_KEYS):
            fault = self.fault_of(key, self.chosen[key])
            if fault:
                raise InputError(f"the learner {label!r}: {key} {fault}.")

    def fault_of(self, key: str, value: Any) -> str | None:
        """Say what is wrong with the value of a setting, if anything is.

        Every setting is a positive number. It is whole if its default is, and at most 1 if it is
        named a share.
        """
        is_count = isinstance(self.defaults[key], int)
        is_share = key.endswith("_share")
        number_type = Integral if is_count else Real
        most = 1 if is_share else np.finfo(float).max
        is_number = isinstance(value, number_type) and not isinstance(value, bool)
        if is_number and 0 < value <= most:
            return None
        kind = "a whole number" if is_count else "a number"
        bounds = "above 0 and at most 1" if is_share else "above 0"
        return f"must be {kind} {bounds}, not {value!r}"
