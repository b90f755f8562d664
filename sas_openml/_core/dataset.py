"""A table with its outer splits, and where it came from."""

from dataclasses import dataclass

import pandas as pd
from pydantic import BaseModel, JsonValue

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.kinds import SourceKind
from sas_openml._core.splits import Splitter
from sas_openml._core.task import Classification, Regression, task_of


class Origin(BaseModel, frozen=True):
    kind: SourceKind
    location: str
    credit: str | None = None
    target: str | None = None
    column_types: dict[str, JsonValue] | None = None
    """How a table's columns were read, so that new rows can be read in the same way."""
    task_id: int | None = None
    dataset_id: int | None = None
    suite_id: int | None = None
    server: str | None = None
    all_folds: bool = True
    all_rows: bool = True
    notes: tuple[str, ...] = ()
    """What was done to the data that the user should know, a sentence each."""
    facts: dict[str, float | str | bool | None] = {}
    """What a format defines beyond the data, such as an ASlib scenario's cutoff."""


@dataclass(frozen=True)
class Split:
    """One outer fold, as positions in the dataset."""

    repeat: int
    fold: int
    train: Ints
    test: Ints


@dataclass(frozen=True)
class Dataset:
    name: str
    features: pd.DataFrame
    """Uniquely named columns, each float64 (NaN for a gap), a category, or str for free text."""
    target: Floats
    row_ids: Ints
    """Each row's 0-based position in its source, whatever was left out since."""
    splits: tuple[Split, ...]
    origin: Origin
    groups: Ints | None = None
    """Rows with one code, a user's group or identical rows, stay together in splits of ours."""
    times: Ints | None = None
    """Rank in time. Training rows come strictly before test rows."""
    classes: tuple[str, ...] = ()
    """For classification. The target then holds positions among these."""
    encoder: str | None = None
    """A pretrained model for its free text."""

    @property
    def task(self) -> Regression | Classification:
        return task_of(self.classes)

    @property
    def splitter(self) -> Splitter:
        return Splitter(len(self.target), self.groups, self.times, self.task.strata(self.target))
