"""Open a pickle that an earlier release wrote, whose classes have since moved or changed.

A stored name passes from its own format through each later one. At each step, one of two things
may have happened to its class:

- It only moved. Then it has a line in `moved.py`.
- It changed shape. Then a module here has it in a table `FORMAT_1` or `FORMAT_2`, after the last
  format with the old shape. The table maps `module:Name` to a function from the old attributes to
  an object of today, or to a class that is kept for old models alone.
"""

import pickle
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import IO, Any

from sas_openml._core.arrays import Floats
from sas_openml._core.dataset import Dataset
from sas_openml._estimator.migration import models
from sas_openml._estimator.migration.moved import MOVED
from sas_openml._estimator.model import Model


def migrate_settings(settings: dict[str, Any], format: int) -> None:
    """Change an old recipe in place, so that a refit gives today's form of what it describes."""
    if format < 3 and "portfolio" not in settings:  # a router had no schedule
        settings["selector"]["presolve"] = False
    selector = settings["selector"]
    if format == 1 and selector["name"] in ("sas_plus", "sas_fast"):
        params = selector.get("params", {})
        of_plus = params if selector["name"] == "sas_plus" else params.get("teacher") or {}
        of_plus.pop("siamese_weight", None)
        of_plus.pop("head_weight", None)


def migrated_log(log: Dataset, settings: dict[str, Any]) -> Dataset:
    """Format 2 kept no feature costs. Its recipe says whether ASlib's rules applied."""
    rules_applied = log.cutoff and settings.get("feature_costs")
    if rules_applied and log.rows.presolved is None:
        return replace(log, rows=log.rows.with_free_features())
    return log


class Unpickler(pickle.Unpickler):
    """Reads the pickle of a model folder of any format into today's classes."""

    def __init__(self, file: IO[bytes], format: int) -> None:
        super().__init__(file)
        self._format = format
        self.packages: set[str] = set()
        """The top-level packages whose classes the pickle has named so far."""

    def load_model(self) -> tuple[Model, Floats | None]:
        """Return the model, and its answers to its probes if they are known."""
        stored = self.load()
        if self._format == 1:
            return models.model_of_format_1(stored), None
        model, probed = stored
        if self._format == 2:
            model = models.model_of_format_2(model)
        return model, probed

    def find_class(self, module: str, name: str) -> Any:
        self.packages.add(module.partition(".")[0])
        for format in range(self._format, max(MOVED) + 1):
            table = _changes_after(format)
            new_module = table.get(module, module)
            now = table.get(f"{module}:{name}", f"{new_module}:{name}")
            if callable(now):
                return _converted_by(now)
            module, name = now.split(":")
        return super().find_class(module, name)


@cache
def _changes_after(format: int) -> dict[str, Any]:
    """Return what became of each class between this format and the next."""
    changes: dict[str, Any] = {
        f"sas_openml.{old}": f"sas_openml.{new}" for old, new in MOVED[format].items()
    }
    if format < max(MOVED):
        # These import most learners and methods, which a model of today need not wait for.
        from sas_openml._estimator.migration import features, learners, methods, selectors, texts

        for module in (models, features, texts, learners, selectors, methods):
            changes |= vars(module).get(f"FORMAT_{format}", {})
    return changes


def _converted_by(convert: Callable[[Any], object]) -> type:
    """Return a class whose objects turn into what `convert` makes of their stored attributes."""

    class Old:
        def __setstate__(self, state: Any) -> None:
            # Other objects already point at this one, so it has to change in place.
            new = convert(state)
            vars(self).update(vars(new))
            self.__class__ = type(new)  # type: ignore[assignment]

    return Old
