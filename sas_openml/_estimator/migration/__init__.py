"""Open a pickle that an earlier release wrote, whose classes have since moved or changed.

A table maps an old `module:Name`, or a whole old `module`, to where it is now. For a class whose
attributes have changed, it maps to a function from the old attributes to an object of today.
"""

import pickle
from collections.abc import Callable
from typing import IO, Any

from sas_openml._estimator.migration import features, learners, selectors

_TABLES: dict[int, dict[str, Any]] = {
    1: features.FORMAT_1 | learners.FORMAT_1 | selectors.FORMAT_1,
}


class Unpickler(pickle.Unpickler):
    def __init__(self, file: IO[bytes], format: int) -> None:
        super().__init__(file)
        self._table = _TABLES.get(format, {})

    def find_class(self, module: str, name: str) -> Any:
        now = self._table.get(f"{module}:{name}", f"{self._table.get(module, module)}:{name}")
        return _converted_by(now) if callable(now) else super().find_class(*now.split(":"))


def _converted_by(convert: Callable[[Any], object]) -> type:
    class Old:
        def __setstate__(self, state: Any) -> None:
            # Other objects already point at this one, so it has to change in place.
            new = convert(state)
            vars(self).update(vars(new))
            self.__class__ = type(new)  # type: ignore[assignment]

    return Old
