"""A table or a log as it was read, with where it came from.

`Dataset` is the one raw form of training rows. Encoding one of its splits gives `Rows`.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import pandas as pd
from pydantic import Field, JsonValue, SkipValidation, computed_field, model_validator

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.kinds import SourceKind
from sas_openml._core.loss import ABSOLUTE, Measure
from sas_openml._core.notes import Note, NoteKind, kind_of
from sas_openml._core.printing import Brief
from sas_openml._core.scenario import PENALTY, Rows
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
    """Rows whose features are not yet numbers.

    It is a table or a log. A table has a target, on which learners can be fitted. A log has none,
    and comes with algorithms whose costs were measured.
    """

    name: str
    origin: Origin
    features: pd.DataFrame
    """Uniquely named columns, each float64 (NaN for a gap), a category, or str for free text."""
    rows: Rows
    """All else that is known of each row. Costs and prices are NaN where they were not measured."""
    encoder: str | None = None
    """A pretrained model for its free text."""

    # Only a table has these.
    splits: tuple[Split, ...] = ()
    classes: tuple[Any, ...] = ()
    """Labels, among which the target holds positions. An estimator's need not be text."""

    # Only a log has these.
    algorithms: tuple[str, ...] = ()
    measure: Measure = ABSOLUTE.measure
    cutoff: float | None = None
    penalty: float = PENALTY
    """With a cutoff, an unsolved run costs this many of them."""
    segments: tuple[str, ...] = ()
    """The label behind each code in `rows.segments`."""
    segment_column: str | None = None
    prompts: Ints | None = None
    """A whole number for each row, which is the same for one question however it is worded."""
    split_labels: pd.Series | None = None
    """Each row's label, in a column that is called split or fold."""

    @property
    def is_log(self) -> bool:
        return self.rows.target is None

    @property
    def target(self) -> Floats:
        """A table's target."""
        assert self.rows.target is not None
        return self.rows.target

    @property
    def task(self) -> Regression | Classification:
        """What a table's learners predict."""
        return task_of(self.classes)

    @property
    def splitter(self) -> Splitter:
        """The way to hold out some of these rows, which keeps to groups, time and classes."""
        return replace(self.rows.splitter, strata=self.task.strata(self.rows.target))
