"""Sentences that tell the user what was done to their data, each with a kind.

Code that shows only some notes picks them by their kind, so that any wording is free to change.
"""

from enum import StrEnum
from typing import Self


class NoteKind(StrEnum):
    """What a note is about. The values are what run folders and frozen matrices hold."""

    DATA = "data"
    """How the data was read, or what was left out of it."""
    TEST_ROWS = "test_rows"
    """How the test rows were chosen. That says nothing about a model, which has none."""
    COPIES = "copies"
    """Test rows have copies among the training rows. This qualifies the verdict itself."""


class Note(str):
    """A sentence with a kind. It prints, joins and compares as its text does."""

    kind: NoteKind

    def __new__(cls, text: str, kind: NoteKind = NoteKind.DATA) -> Self:
        note = super().__new__(cls, text)
        note.kind = NoteKind(kind)
        return note


def kind_of(note: str) -> NoteKind:
    """Return a note's kind. Most notes are about the data, and may stay plain sentences."""
    return note.kind if isinstance(note, Note) else NoteKind.DATA
