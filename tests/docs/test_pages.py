"""The manual's examples run, its commands parse and its links lead somewhere."""

import re
import runpy
import shlex
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

import pytest
from support.problems import planted_predictions
from support.running import command, run_quietly

from sas_openml import Experiment, InputError, run

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
REFERENCE = ROOT / "docs" / "reference.md"
SOURCES = [
    "tasks",
    "suites",
    "tables",
    "predictions",
    "costs",
    "log",
    "aslib",
    "matrix",
    "tabarena",
]
FENCE = re.compile(r"(<!-- not run -->\n)?^```(\w*)\n(.*?)^```$", re.M | re.S)


def blocks(page, language):
    found = FENCE.findall(page.read_text(encoding="utf-8"))
    return [code for skipped, kind, code in found if kind == language and not skipped]


def prose(page):
    return FENCE.sub("", page.read_text(encoding="utf-8"))


def pages_with(language):
    others = [page for page in PAGES if page.name != "tutorial.md"]  # it has a test of its own
    pages = [page for page in others if blocks(page, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pages_with("python")
def test_python_examples_run_and_print_what_they_say(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    script = ModuleType("__main__")
    monkeypatch.setitem(sys.modules, script.__name__, script)  # so that its classes can be pickled
    for code in blocks(page, "python"):
        exec(compile(code, page.name, "exec"), vars(script))
        assert {*re.findall(r"print\(.*  # (.*)", code)} <= {*capsys.readouterr().out.splitlines()}
    results = list(tmp_path.glob("runs/*/results.csv"))
    if results:
        assert not any(",failed," in path.read_text() for path in results)


@pages_with("yaml")
def test_experiment_files_name_only_what_exists(page, tmp_path, monkeypatch):
    """A run checks all names before it reads data, so this one gets as far as its absent table."""
    monkeypatch.syspath_prepend(ROOT / "docs" / "example-selector")
    absent = Experiment(tables={"path": tmp_path / "absent.csv", "target": "y"})
    here = {key: getattr(absent, key) for key in SOURCES}
    here |= {"scheduler": "local", "threads": 1, "out": tmp_path / "run"}
    for code in blocks(page, "yaml"):
        (tmp_path / "example.yaml").write_text(code, encoding="utf-8")
        experiment = Experiment.from_yaml(tmp_path / "example.yaml")
        with pytest.raises(InputError, match=r"absent\.csv"):
            run(experiment.model_copy(update=here), progress=False)


@pages_with("sh")
def test_commands_use_only_flags_that_exist(page, capsys):
    """One more flag keeps a command from running, and must be all that is wrong with it."""
    for line in "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines():
        if line.startswith("sas-openml ") and "[" not in line:
            with pytest.raises(SystemExit, match="2"):
                command(*shlex.split(line, comments=True)[1:], "--absent")
            assert capsys.readouterr().err.endswith("unrecognized arguments: --absent\n"), line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.+)$", prose(target).lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], link


def test_the_keys_flags_and_python_names_are_those_of_the_code():
    script = runpy.run_path(ROOT / "benchmarks" / "reference.py")
    assert REFERENCE.read_text("utf-8") == script["refreshed"](), "Run benchmarks/reference.py."


def test_every_key_and_column_is_described(tmp_path):
    results = run_quietly(tmp_path, predictions=planted_predictions(40), selectors="single_best")
    names = [*Experiment.model_fields, *results.table.columns]
    text = prose(REFERENCE)
    assert [name for name in names if f"`{name}`" not in text] == []


def test_the_router_example_that_is_tested_elsewhere_is_shown_as_it_is():
    example = (ROOT / "tests/estimator/litellm_example.py").read_text("utf-8")
    assert example in (ROOT / "docs/deploying.md").read_text("utf-8")


@pytest.mark.parametrize("package", ["sas_openml", "sas_openml.selectors", "sas_openml.testing"])
def test_every_public_name_is_in_the_reference(package):
    headings = re.findall(r"^#### (\w+)$", prose(REFERENCE), re.M)
    assert set(import_module(package).__all__) <= set(headings)
