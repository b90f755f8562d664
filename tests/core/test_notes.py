import json
import pickle

from sas_openml._core.dataset import Origin
from sas_openml._core.notes import Note, NoteKind

NOTES = ("A column was dropped.", Note("Any words.", NoteKind.COPIES))


def test_a_stored_note_keeps_its_kind_and_stays_a_sentence():
    origin = Origin(kind="table", location="", notes=NOTES)
    stored = origin.model_dump_json()
    assert json.loads(stored)["notes"] == ["A column was dropped.", "Any words."]
    for found in (origin, Origin.model_validate_json(stored), pickle.loads(pickle.dumps(origin))):
        assert found.notes_about(NoteKind.COPIES) == ["Any words."]
        assert found.notes_about(NoteKind.DATA) == ["A column was dropped."]


def test_the_note_on_copies_of_an_earlier_release_gets_its_kind():
    old = (
        "3 of 9 test rows are identical to a training row of their fold. "
        "If they are copies, methods that memorise rows look better than they are."
    )
    origin = Origin(kind="table", location="", notes=("A column was dropped.", old))
    assert origin.migrated().notes_about(NoteKind.COPIES) == [old]
