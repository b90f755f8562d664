"""A table as it was read, with its outer splits and where it came from.

`Dataset` is the raw form of training rows. Encoding one of its splits gives `Rows`.
"""

from dataclasses import dataclass
from typing import Any, Self

import pandas as pd
from pydantic import Field, JsonValue, SkipValidation, computed_field, model_validator

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.kinds import SourceKind
from sas_openml._core.notes import Note, NoteKind, kind_of
from sas_openml._core.printing import Brief
from sas_openml._core.splits import Splitter
from sas_openml._core.task import Classification, Regression, task_of

# Run folders up to format 3, and matrices up to format 2, ended the note on copies like this.
_OLD_NOTE_ON_COPIES = "If they are copies, methods that memorise rows look better than they are."


class Origin(Brief, frozen=True):
    """Where a dataset came from, and what was done to it on the way."""

    kind: SourceKind
    location: str
    credit: str | None = None
    target: str | None = None
    column_types: dict[str, JsonValue] | None = Field(default=None, repr=False)
    """How a table's columns were read, so that new rows can be read in the same way."""
    task_id: int | None = None
    dataset_id: int | None = None
    suite_id: int | None = None
    server: str | None = None
    all_folds: bool = True
    all_rows: bool = True
    notes: tuple[SkipValidation[str], ...] = ()  # pydantic would turn a `Note` into a plain `str`
    """What the user should know of it, a sentence each."""
    facts: dict[str, float | str | bool | None] = Field(default={})
    """What a format defines beyond the data, such as an ASlib scenario's cutoff."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def note_kinds(self) -> list[NoteKind]:
        """Files hold the kinds beside the notes, which so remain a plain list of sentences."""
        return [kind_of(note) for note in self.notes]

    @model_validator(mode="before")
    @classmethod
    def _join_notes_and_kinds(cls, stored: Any) -> Any:
        if not isinstance(stored, dict) or "note_kinds" not in stored:
            return stored
        pairs = zip(stored.get("notes", ()), stored["note_kinds"], strict=True)
        return stored | {"notes": [Note(text, kind) for text, kind in pairs]}

    def notes_about(self, kind: NoteKind) -> list[str]:
        """Return the notes of one kind."""
        return [note for note in self.notes if kind_of(note) is kind]

    def migrated(self) -> Self:
        """Return the origin of a stored format whose notes had no kinds, with their kinds."""
        notes = [
            Note(note, NoteKind.COPIES) if note.endswith(_OLD_NOTE_ON_COPIES) else note
            for note in self.notes
        ]
        return self.model_copy(update={"notes": tuple(notes)})


@dataclass(frozen=True)
class Split:
    """One outer fold, as positions in the dataset."""

    repeat: int
    fold: int
    train: Ints
    test: Ints


@dataclass(frozen=True)
class Dataset:
    """A table with a target, on which learners can be fitted."""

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
        """The way to hold out some of these rows, which keeps to groups, time and classes."""
        strata = self.task.strata(self.target)
        return Splitter(len(self.target), self.groups, self.times, strata)
