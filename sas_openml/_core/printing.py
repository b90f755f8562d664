"""Let objects that hold arrays or many settings print briefly."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from pydantic import BaseModel


def with_shapes(record: object) -> str:
    """Return a record's class with the shape of each array that it holds, and not their values."""
    arrays = {name: one for name, one in vars(record).items() if isinstance(one, np.ndarray)}
    shapes = [f"{name} {array.shape}" for name, array in arrays.items()]
    return f"<{type(record).__name__}: {', '.join(shapes) or 'empty'}>"


class Brief(BaseModel):
    """A pydantic model that prints only the fields that are not at their defaults."""

    def __repr_args__(self) -> Iterator[tuple[str | None, Any]]:
        fields = type(self).model_fields
        for name, value in super().__repr_args__():
            if name in fields and _is_changed(value, fields[name].default):
                yield name, value


def _is_changed(value: object, default: object) -> bool:
    # A value of another type, such as a data frame, may not answer `!=` with a truth value.
    return type(value) is not type(default) or value != default
