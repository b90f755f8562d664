import shutil

import pytest
from support.openml_server import OpenMLServer, regression_frame
from support.running import run_quietly

AWKWARD = "=a_b&c 50% <ö> 'x', \"y\" {z}"


@pytest.fixture(scope="session")
def _server():
    with OpenMLServer() as server:
        server.add_task(1, regression_frame(30), folds=2, repeats=2)
        server.add_task(2, regression_frame(24, seed=2), name=AWKWARD, folds=2)
        yield server


@pytest.fixture(scope="session")
def settings(_server):
    return {
        "tasks": [1, 2],
        "server": _server.url,
        "folds": None,
        "portfolio": ["lasso", {"name": "sklearn.tree.DecisionTreeRegressor", "label": "tree, ö%"}],
        "selectors": [
            {"name": "knn", "params": {"k": 3}},
            {"name": "knn", "label": AWKWARD, "params": {"k": 5}},
            "average",
        ],
    }


@pytest.fixture(scope="session")
def _finished(tmp_path_factory, settings):
    results = run_quietly(tmp_path_factory.mktemp("finished"), **settings)
    assert results.failures.empty
    return results.directory


@pytest.fixture
def folder(_finished, tmp_path):
    """A finished run of two tasks and four methods, beside the oracle."""
    return shutil.copytree(_finished, tmp_path / "run")


@pytest.fixture
def server(_server, folder):
    _server.forget_uploads()
    return _server
