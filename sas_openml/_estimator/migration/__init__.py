"""Open a pickle that an earlier release wrote, whose classes have since moved or changed.

A table maps an old `module:Name`, or a whole old `module`, to where it is now. For a class whose
attributes have changed, it maps to a function from the old attributes to an object of today.
A name passes through `FORMAT_1`, `FORMAT_2` and `MOVED` in turn, starting at its own format.
"""

import importlib
import pickle
import pkgutil
from collections.abc import Callable
from dataclasses import replace
from typing import IO, Any

import numpy as np

from sas_openml._core.arrays import Floats
from sas_openml._estimator.explanation import Explainer
from sas_openml._estimator.fitting import made_up_rows
from sas_openml._estimator.model import Model, Router
from sas_openml._sources import Log

_FORMAT_1 = dict.fromkeys(
    (
        "sas_openml._estimator.regressor:SelectorRegressor",
        "sas_openml._estimator.classifier:SelectorClassifier",
        "sas_openml._estimator.deployed:Deployed",
        "sas_openml._estimator.explanation:Explainer",
    ),
    "types:SimpleNamespace",
)


def _gathered(name: str) -> dict[str, Any]:
    """Return the union of the tables of that name in this package's modules."""
    table: dict[str, Any] = {}
    for found in pkgutil.iter_modules(__path__):
        module = importlib.import_module(f"{__name__}.{found.name}")
        table |= vars(module).get(name, {})
    return table


_MOVED = _gathered("MOVED")
_TABLES = {3: [_MOVED], 2: [_gathered("FORMAT_2"), _MOVED]}
_TABLES[1] = [_FORMAT_1 | _gathered("FORMAT_1"), *_TABLES[2]]


def migrate_settings(settings: dict[str, Any], format: int) -> None:
    """Change an old recipe in place, so that a refit still gives the model that it describes."""
    if format < 3 and "portfolio" not in settings:  # a router had no schedule
        settings["selector"]["presolve"] = False
    # `sas_plus` had a Siamese loss.
    params = settings["selector"].get("params", {})
    of_plus = {"sas_plus": params, "sas_fast": params.get("teacher")}
    if format == 1 and (found := of_plus.get(settings["selector"]["name"])):
        for name in ("siamese_weight", "head_weight"):
            found.pop(name, None)


def migrated_log(log: Log, settings: dict[str, Any]) -> Log:
    """Format 2 kept no feature costs. Its recipe says whether ASlib's rules applied."""
    if not (log.cutoff and settings.get("feature_costs")) or log.rows.presolved is not None:
        return log
    return replace(log, rows=log.rows.with_free_features())


class Unpickler(pickle.Unpickler):
    def __init__(self, file: IO[bytes], format: int) -> None:
        super().__init__(file)
        self._format = format
        self.packages: set[str] = set()

    def load_model(self) -> tuple[Model, Floats | None]:
        """Return the model, and its answers to its probes if they are known."""
        stored = self.load()
        return (_model_of(stored), None) if self._format == 1 else stored

    def find_class(self, module: str, name: str) -> Any:
        self.packages.add(module.partition(".")[0])
        for table in _TABLES[self._format]:
            now = table.get(f"{module}:{name}", f"{table.get(module, module)}:{name}")
            if callable(now):
                return _converted_by(now)
            module, name = now.split(":")
        return super().find_class(module, name)


def _converted_by(convert: Callable[[Any], object]) -> type:
    class Old:
        def __setstate__(self, state: Any) -> None:
            # Other objects already point at this one, so it has to change in place.
            new = convert(state)
            vars(self).update(vars(new))
            self.__class__ = type(new)  # type: ignore[assignment]

    return Old


def _model_of(estimator: Any) -> Model:
    """Format 1 holds a whole estimator."""
    fitted, old, featurizer = estimator._deployed, estimator._explainer, estimator._features
    classes = getattr(fitted, "classes", None)
    zeros_and_ones = np.outer([0.0, 1], np.ones(len(featurizer.names) or 1))
    return Model(
        Router(featurizer, fitted.method, tuple(fitted.labels)),
        fitted.bags,
        () if classes is None else tuple(classes.tolist()),
        Explainer(old._selector, old._regions, old._unit, old._scale, old._personas, old._known),
        made_up_rows(zeros_and_ones, featurizer.categorical),
        estimator._examples_id,
    )
