"""Runs the selectors of the asf library, which an experiment names as `asf:Name`."""

import inspect
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sas_openml._core.arrays import Floats
from sas_openml._core.errors import InputError, describe, did_you_mean
from sas_openml._core.scenario import Rows
from sas_openml.selectors._base import Selector
from sas_openml.selectors._checks import Seed, check_parameter_names
from sas_openml.selectors._scaling import FeatureScaler

# The adapter sets these: costs are always minimised, and choices come back as an array.
_RESERVED = {"self", "maximize", "prediction_mode", "random_state"}


@dataclass(eq=False, repr=False)
class AsfSelector(Selector):
    """asf's selector `name`, built with `params`, on imputed and standardised features.

    asf returns a choice and no ranking, so the scores are 0 for that choice and 1 for the rest.
    """

    name: str
    params: dict[str, Any] | None = None
    random_state: Seed = field(default=None, kw_only=True)

    def _check_settings(self) -> None:
        super()._check_settings()
        self._build()

    def _build(self) -> Any:
        """Return asf's own selector, unfitted, or raise `InputError`."""
        label = f"asf:{self.name}"
        params = self.params or {}
        known = _asf_selectors()
        if self.name not in known:
            fix = did_you_mean(label, [f"asf:{name}" for name in known])
            raise InputError(f"Unknown selector {label!r}. {fix}")
        cls = known[self.name]
        # asf's constructors swallow any keyword, so a misspelt one would pass unnoticed.
        check_parameter_names(label, params, _parameter_names(cls))
        try:
            return cls(**params, random_state=self.random_state, prediction_mode="numpy")
        except Exception as error:
            raise InputError(f"Selector {label!r} cannot be created: {describe(error)}") from error

    def _fit(self, rows: Rows) -> None:
        self.scaler_ = FeatureScaler(rows.X)
        # Some take logarithms, which are NaN for a negated accuracy.
        costs = rows.costs - min(rows.costs.min(), 0.0)
        self.selector_ = self._build()
        self.selector_.fit(self._scaled(rows.X), costs)

    def predict_scores(self, X: ArrayLike) -> Floats:
        X = self._known_features(X)
        one_hot: Floats = np.asarray(self.selector_.predict(self._scaled(X)))
        return 1.0 - one_hot

    def _scaled(self, X: Floats) -> Floats:
        return self.scaler_(X).astype(np.float64)


def asf_selector(name: str, /, *, random_state: Seed = None, **params: Any) -> AsfSelector:
    """Return the checked adapter for a name of the form `asf:Name`."""
    adapter = AsfSelector(name.removeprefix("asf:"), params, random_state=random_state)
    adapter._check_settings()
    return adapter


def _asf_selectors() -> dict[str, type]:
    """Return, by name, those of asf's selectors that can be run."""
    try:
        from asf import selectors
    except ImportError as error:
        raise InputError(
            f"asf's selectors need the asf package ({describe(error)}). "
            "Install it with: pip install 'sas-openml[asf]'"
        ) from error
    return {
        name: member
        for name, member in inspect.getmembers(selectors, inspect.isclass)
        if issubclass(member, selectors.AbstractSelector)
        and not inspect.isabstract(member)
        and name != "VirtualBestSolver"  # It needs the test rows' costs: that is our oracle.
    }


def _parameter_names(selector: type) -> list[str]:
    """Return what a user may set in the constructors of a class and of its parents."""
    names = []
    for ancestor in selector.__mro__:
        if "__init__" not in vars(ancestor):
            continue
        signature = inspect.signature(vars(ancestor)["__init__"])
        for name, parameter in signature.parameters.items():
            takes_the_rest = parameter.kind in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
            if name not in _RESERVED and not takes_the_rest:
                names.append(name)
    return names
