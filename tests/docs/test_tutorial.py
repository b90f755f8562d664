"""Follow the tutorial from top to bottom, with a small suite on a server of our own."""

import io
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from support.openml_server import KEY, OpenMLServer, regression_frame
from support.running import command

from sas_openml import Results

DOCS = Path(__file__).parents[2] / "docs"
BLOCK = re.compile(r"(?:Save this as\s`([^`]+)`:\n\n)?^```(\w+)\n(.*?)^```$", re.M | re.S)
HAS_LATEX = bool(shutil.which("pdflatex"))


class Reader:
    """Does what each block of the page says."""

    def __init__(self, server, installed):
        self.server = server
        self.installed = installed
        self.variables = {}

    def follow(self, file, language, code):
        if file:
            Path(file).write_text(code, encoding="utf-8")
        elif language == "python":
            exec(code, self.variables)
        else:
            for line in code.splitlines():
                self.type(*shlex.split(line, comments=True))

    def type(self, program, *words):
        if program == "sas-openml":
            self.run_ours(*words)
        elif program == "pip":
            self.install(*words)
        elif program == "cd":
            os.chdir(*words)
        else:
            assert program in ("pdflatex", "bibtex")
            if HAS_LATEX:
                succeed(program, *words)

    def run_ours(self, name, *words):
        on_our_server = ["--server", self.server.url]
        one_worker = ["--jobs", 1]
        added = {
            "enter": [*one_worker, "--no-report"],
            "run": [*one_worker, *on_our_server],
            "upload": on_our_server,
        }
        assert command(name, *words, *added[name]) == 0

    def install(self, *words):
        """Install into a folder of its own, so that the tests' environment stays as it is."""
        assert words == ("install", "-e", ".")
        site = Path.cwd().parent / "site"
        offline = ["--no-index", "--no-deps", "--no-build-isolation"]
        succeed(sys.executable, "-m", "pip", "install", *offline, "--target", site, ".")
        self.installed(site)


def succeed(*words):
    options = {"capture_output": True, "text": True, "errors": "replace"}
    done = subprocess.run(words, stdin=subprocess.DEVNULL, **options)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr


@pytest.fixture
def reader(tmp_path, monkeypatch, installed):
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path / "empty")
    monkeypatch.setenv("OPENML_API_KEY", KEY)
    monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
    with OpenMLServer() as server:
        tasks = [1, 2, 3, 4]  # from four on, the report is quicker: no task gets figures of its own
        for task in tasks:
            server.add_task(task, regression_frame(seed=task), folds=2)
        server.add_suite(353, tasks)
        yield Reader(server, installed)
    sys.modules.pop("tree_selector", None)


def test_the_tutorial_leads_from_a_plugin_to_a_paper_and_an_upload(reader):
    for block in BLOCK.findall((DOCS / "tutorial.md").read_text("utf-8")):
        reader.follow(*block)

    for name in ("tree_selector.py", "pyproject.toml"):
        assert Path(name).read_text() == (DOCS / "example-selector" / name).read_text()

    placing = pd.read_csv("runs/r24-entry-absolute/placing.csv", index_col="method")
    assert placing.index[placing["is_entry"]].tolist() == ["tree"] and "sas" in placing.index

    results = Results.load("runs/study")
    assert results.failures.empty
    assert {"tree", "uncentred", "tree max_depth=8"} <= set(results.table["method"])
    report = results.directory / "report"
    assert "uncentred" in (report / "tables/ablation.tex").read_text()
    assert (report / "figures/sweep.pdf").exists()
    assert (report / "paper.pdf").exists() == HAS_LATEX

    (flow,) = reader.server.flows.values()
    assert flow["name"] == "tree_selector.TreeSelector"
    assert flow["external_version"].startswith("tree-selector==0.1.0,")
    (study,) = reader.server.studies.values()
    assert (study["name"], len(study["runs"]["run_id"])) == ("Choosing by a tree", 4)

    fitted = reader.variables["model"][-1].selector_
    assert [fitted.tree_.max_depth] == list(reader.variables["config"].values())
