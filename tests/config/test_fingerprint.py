"""What counts as a change of code. tests/run/test_staleness.py follows it through a run."""

import inspect
from pathlib import Path

import pytest

from sas_openml._config.fingerprint import code_parts, file_hash, users_files, value_hash
from sas_openml.selectors import Selector

CODE = """\
class Mine:
    k = 3
    def fit(self, x):
        if x:
            x += 1
        print("fitted", [x, 1], [])
"""
SAME = {
    "a comment": CODE.replace("k = 3", "k = 3  # why"),
    "layout": "\n\n" + CODE.replace("[x, 1]", "[\n x,\n 1,\n]").replace('"', "'"),
    "the module's docstring": '"""About."""\n' + CODE,
    "a class's docstring": CODE.replace("Mine:", 'Mine:\n    """About."""'),
    "an attribute's docstring": CODE.replace("k = 3", 'k = 3\n    """About."""'),
    "a method's docstring": CODE.replace("x):", 'x):\n        """About."""'),
}
OTHER = {
    "a number": CODE.replace("3", "4"),
    "a number's type": CODE.replace("3", "3.0"),
    "a number as text": CODE.replace("3", "'3'"),
    "text": CODE.replace("fitted", "done"),
    "an operator": CODE.replace("+=", "-="),
    "indentation": CODE.replace("print", "    print"),
    "brackets": CODE.replace("[x, 1], []", "[x], [1]"),
}


@pytest.fixture(params=["file", "script"])
def hashed(request, tmp_path):
    def of_file(code):
        (tmp_path / "mine.py").write_text(code)
        return file_hash(tmp_path / "mine.py")

    def of_class(code):
        exec(code, script := {"__name__": "__main__"})
        return value_hash(script["Mine"])

    return of_file if request.param == "file" else of_class


@pytest.mark.parametrize("edit", SAME)
def test_an_edit_that_cannot_change_a_number_does_not_count(hashed, edit):
    assert SAME[edit] != CODE
    assert hashed(SAME[edit]) == hashed(CODE)


@pytest.mark.parametrize("edit", OTHER)
def test_any_other_edit_counts(hashed, edit):
    assert hashed(OTHER[edit]) != hashed(CODE)


@pytest.mark.parametrize(("added", "counts"), [(b"K = 4", True), (b'"""About."""  # why', False)])
def test_an_edit_of_our_own_selectors_counts_before_a_run_and_during_it(monkeypatch, added, counts):
    edited, read = Path(inspect.getfile(Selector)), Path.read_bytes
    before = code_parts(Selector.__module__)
    known = users_files(before)[str(edited)]
    monkeypatch.setattr(Path, "read_bytes", lambda p: read(p) + added if p == edited else read(p))
    assert (code_parts(Selector.__module__) != before) == counts
    assert (file_hash(edited) != known) == counts
