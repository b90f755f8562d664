"""A flow names the code that ran, and whose it is."""

import json
import shutil
import sys
from importlib.metadata import version
from types import ModuleType

import pytest
from support.openml_server import assert_valid, parse
from support.running import run_quietly

from sas_openml import upload

SOURCE = """
import numpy as np
import xmltodict
from sas_openml.selectors import Selector

class First(Selector):
    def fit(self, X, costs):
        return self

    def predict_scores(self, X):
        return np.tile([0, 1], (len(X), 1))
"""
REQUIRES = [
    "filelock>=3",
    "absent @ https://me:secret@example.invalid/absent.zip",
    "lxml; extra == 'docs'",
    "for-another-system; sys_platform == 'none'",
]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def install(site, name, release, files):
    about = site / f"{name.replace('-', '_')}-{release}.dist-info"
    requirements = "".join(f"Requires-Dist: {line}\n" for line in REQUIRES)
    write(about / "METADATA", f"Name: {name}\nVersion: {release}\n{requirements}")
    for file, text in files.items():
        write(about / file, text)


@pytest.fixture(scope="module")
def _finished(tmp_path_factory, settings):
    """A run of plugins of each kind, which are gone by the time of the upload."""
    home = tmp_path_factory.mktemp("plugins")
    site = home / "site"
    project = home / "my project"
    write(site / "packaged.py", SOURCE)
    install(site, "her-package", "1.2", {"RECORD": "packaged.py,,\n"})
    write(project / "edited.py", SOURCE)
    origin = json.dumps({"url": project.as_uri(), "dir_info": {"editable": True}})
    files = {"RECORD": "edited.pth,,\n", "direct_url.json": origin, "top_level.txt": "edited"}
    install(site, "his-project", "0.3.dev1", files)
    # This lies in one package's folder and has the name of another's module, and is of neither.
    write(project / "loose.py", SOURCE)
    install(site, "loose", "9", {"RECORD": "loose.py,,\n", "top_level.txt": "loose"})

    modules = ["packaged", "edited", "loose"]
    selectors = [{"name": f"{module}:First", "label": module} for module in modules]
    selectors.append({"name": "sas_openml.selectors:NeighbourSelector", "label": "ours"})
    notebook = ModuleType("__main__")
    exec(SOURCE, vars(notebook))
    selectors.append(("typed", notebook.First()))
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "__main__", notebook)
        patch.syspath_prepend(site)
        patch.syspath_prepend(project)
        out = tmp_path_factory.mktemp("run")
        results = run_quietly(out, **settings | {"tasks": 2, "selectors": selectors})
    shutil.rmtree(home)
    assert results.failures.empty
    return results.directory


def flow_of(folder, label):
    assert upload(folder, methods=[label], dry_run=True)
    (path,) = folder.glob("upload/dry-run/flows/*/flow.xml")
    return parse(path.read_text())


def edit(folder, label, code=None, **fields):
    manifest = json.loads((folder / "run.json").read_bytes())
    manifest["methods"][label] |= fields
    if code is not None:
        manifest["code"][label] = code
    (folder / "run.json").write_text(json.dumps(manifest))


@pytest.mark.parametrize(
    ("label", "package", "release"),
    [("packaged", "her-package", "1.2"), ("edited", "his-project", "0.3.dev1")],
)
def test_a_plugins_flow_has_its_package_as_it_ran(folder, label, package, release):
    flow = flow_of(folder, label)
    assert flow["name"] == f"{label}.First"
    assert flow["external_version"].startswith(f"{package}=={release},")
    assert f"{label}.First of the package {package}, version {release}." in flow["description"]
    assert "sas" not in flow["name"] + flow["external_version"] + flow["description"]
    dependencies = flow["dependencies"].split()
    assert dependencies[:3] == [
        f"{package}=={release}",
        f"filelock=={version('filelock')}",
        "absent",
    ]
    assert f"scikit-learn=={version('scikit-learn')}" in dependencies
    assert not any(word in flow["dependencies"] for word in ("secret", "lxml", "another", "asf"))


def test_a_loose_file_goes_by_its_source_and_what_it_imports(folder):
    flow = flow_of(folder, "loose")
    assert flow["name"] == "loose.First"
    assert flow["external_version"].startswith("source-")
    assert flow["description"].startswith("The selector loose.First. It picks")
    assert f"xmltodict=={version('xmltodict')}" in flow["dependencies"].split()
    assert "loose" not in flow["dependencies"] and "asf" not in flow["dependencies"]


def test_a_class_typed_into_a_notebook_goes_by_its_name(folder):
    flow = flow_of(folder, "typed")
    assert flow["name"] == "First"
    assert flow["external_version"].startswith("source-")


def test_a_built_in_stays_ours_under_its_import_path(folder):
    flow = flow_of(folder, "ours")
    assert flow["name"].startswith("sas_openml.")
    assert flow["external_version"].startswith("sas-openml==")


@pytest.mark.parametrize("label", ["packaged", "loose", "ours"])
def test_an_edit_to_the_users_code_makes_another_flow(folder, label):
    edit(folder, label, code={"mine": "a" * 32})
    before = flow_of(folder, label)["external_version"]
    edit(folder, label, code={"mine": "b" * 32})
    assert flow_of(folder, label)["external_version"] != before


@pytest.mark.parametrize(
    ("name", "code", "flow_name", "release"),
    [
        ("mine:Tree", {"mine": "a" * 32, "sas_openml": "b" * 32}, "mine.Tree", "source-"),
        ("__main__:Tree", {"__main__": "a" * 32}, "Tree", "source-"),
        ("tree", {"tree-selector": "0.1", "numpy": "2"}, "tree", "tree-selector==0.1,"),
        ("tree", {}, "tree", "unrecorded,"),
        ("asf:SATzilla", {"asf": "0.2", "python": "3.11"}, "asf.SATzilla", "asf==0.2,"),
    ],
)
def test_a_method_without_a_record_of_its_package_is_not_ours(
    folder, name, code, flow_name, release
):
    edit(folder, "loose", code, name=name, plugin=None)
    flow = flow_of(folder, "loose")
    assert flow["name"] == flow_name
    assert flow["external_version"].startswith(release)
    assert "sas-openml" not in flow["description"]


def test_every_flow_matches_the_servers_schema(folder, shared):
    odd = "<é&>" * 300
    plugin = {"module": odd, "class_name": "Bäum", "package": odd, "version": odd}
    edit(folder, "ours", plugin=plugin)
    assert upload(folder, dry_run=True)
    flows = list(folder.glob("upload/dry-run/flows/*/flow.xml"))
    assert len(flows) == 6
    for path in flows:
        assert_valid("flow", path.read_text(), shared)
