"""What counts as a change of code. tests/run/test_staleness.py follows it through a run."""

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


def test_our_own_source_is_never_read(monkeypatch):
    monkeypatch.setattr(Path, "read_bytes", lambda path: pytest.fail(f"{path} was read"))
    parts = code_parts(Selector.__module__)
    assert {"sas_openml", "numpy", "scikit-learn"} <= parts.keys()
    assert users_files(parts) == {}


def test_a_plugin_that_imports_us_rests_on_every_built_in(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "alone.py").write_text("import numpy")
    (tmp_path / "calling.py").write_text("def fit():\n    from sas_openml import selectors")
    assert code_parts("alone").keys() == {"python", "alone", "numpy"}
    parts = code_parts("calling")
    assert {"torch", "lightgbm", "catboost"} <= parts.keys()
    assert "learners" in parts["sas_openml"] and "methods" in parts["sas_openml"]
