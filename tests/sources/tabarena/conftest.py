import pytest
from support.openml_server import OpenMLServer
from support.tabarena_results import serve_tasks


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with OpenMLServer() as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("SAS_OPENML_CACHE", str(tmp_path_factory.mktemp("cache")))
        serve_tasks(server)
        yield server
