"""A user's table, as an experiment names it."""

from pathlib import Path
from typing import Annotated, Any, Self

import pandas as pd
from pydantic import BaseModel, Field, InstanceOf, model_validator


class TableSource(BaseModel, frozen=True, extra="forbid", coerce_numbers_to_str=True):
    path: Path | None = None
    """A file, or a folder of files."""
    frame: Annotated[InstanceOf[pd.DataFrame] | None, Field(exclude=True)] = None
    target: str | None = None
    name: str | None = None
    group: str | None = None
    time: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_shorthand(cls, value: Any) -> Any:
        if isinstance(value, pd.DataFrame):
            return {"frame": value}
        return {"path": value} if isinstance(value, str | Path) else value

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.path is None) == (self.frame is None):
            raise ValueError("give either 'path' or, from Python, 'frame'")
        if self.group and self.time:
            raise ValueError("give 'group' or 'time', not both")
        return self
