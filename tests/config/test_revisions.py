"""Our own source is in no result's key, so each built-in is held to its stated revision here.

The revisions, and the libraries that a built-in declares, are private.
"""

import json

import pytest
from config.built_in_numbers import RECORD, agree, amplifies_rounding, arithmetic, cases, computed
from packaging.version import Version
from support import running
from support.problems import curved_table

from sas_openml._config.entry import Entry
from sas_openml._config.fingerprint import code_parts
from sas_openml._config.fingerprint.revisions import REVISIONS
from sas_openml._core.task import Regression
from sas_openml._portfolio import resolve_learner
from sas_openml.selectors._specs import resolve_method

RECORDED = json.loads(RECORD.read_text("utf-8"))
CASES = cases()
RUN_IT = "run `python tests/config/built_in_numbers.py`"


def test_the_numbers_were_recorded_under_the_stated_revisions():
    assert RECORDED["revisions"] == REVISIONS, f"A revision has changed: {RUN_IT}."


@pytest.fixture
def trained_with(monkeypatch):
    """Collect the libraries that train something, of those that a built-in must declare."""
    import lightgbm
    import torch

    used = set()

    def watch(library, owner, name):
        original = getattr(owner, name)

        def watched(*arguments, **keywords):
            used.add(library)
            return original(*arguments, **keywords)

        monkeypatch.setattr(owner, name, watched)

    watch("lightgbm", lightgbm.Booster, "__init__")
    watch("torch", torch.Tensor, "backward")
    return used


def libraries_in_key(kind, name):
    entry = Entry(name=name, label=name)
    spec = resolve_learner(entry, Regression()) if kind == "learners" else resolve_method(entry)
    return code_parts(*spec.modules).keys()


@pytest.mark.parametrize(("kind", "name"), [(kind, name) for kind in CASES for name in CASES[kind]])
def test_a_built_in_gives_the_numbers_of_its_revision(kind, name, trained_with):
    assert f"{kind}: {name}" in RECORDED, f"{name} is new: {RUN_IT}."
    exactly = arithmetic() == RECORDED["arithmetic"]
    if amplifies_rounding(name) and not exactly:
        pytest.skip("it repeats only on the processor and libraries that recorded it")
    numbers = computed(CASES[kind][name])
    if trained_with:
        declared = libraries_in_key(kind, name.split()[0])
        assert trained_with <= declared, "Add it to the class's `libraries`, or set `uses_torch`."
    if agree(numbers, RECORDED[f"{kind}: {name}"], exactly):
        return
    now = arithmetic()["versions"]
    then = RECORDED["arithmetic"]["versions"]
    if any(Version(now[library]).release < Version(then[library]).release for library in then):
        pytest.skip("its numbers were recorded with later libraries")
    advice = (
        f"The numbers of {name} have changed, so stored results are stale. If that is meant, raise "
        f"REVISIONS[{kind!r}] in sas_openml/_config/fingerprint/revisions.py, and {RUN_IT}."
    )
    if now != then:
        advice += f" If only an upgrade from {then} moved them, raise nothing and add --same-code."
    pytest.fail(advice)


@pytest.mark.parametrize(("exactly", "factor"), [(True, 1.0001), (False, 1.01)])
def test_a_small_change_is_noticed(exactly, factor):
    then = RECORDED["methods: ridge for numbers"]
    assert not agree({"scores": [factor * score for score in then["scores"]]}, then, exactly)


def test_a_revision_or_a_release_computes_again_what_it_stands_for(tmp_path, monkeypatch):
    def newly_computed():
        n_before = len(running.computed(tmp_path)) if (tmp_path / "run.log").exists() else 0
        table = {"frame": curved_table(60), "target": "y"}
        running.run_quietly(tmp_path, tables=table, portfolio="splines", selectors="knn", folds=1)
        return {unit.split(", ")[1] for unit in running.computed(tmp_path)[n_before:]}

    assert newly_computed() == {"splines", "knn"}
    assert newly_computed() == set()
    monkeypatch.setitem(REVISIONS, "methods", REVISIONS["methods"] + 1)
    assert newly_computed() == {"knn"}
    monkeypatch.setitem(REVISIONS, "learners", REVISIONS["learners"] + 1)
    assert "splines" in newly_computed()
    monkeypatch.setattr("sas_openml._config.fingerprint.__version__", "99")
    assert newly_computed() == {"splines", "knn"}
