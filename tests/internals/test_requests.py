"""Requests to OpenML that no command can be made to send to a server of our own.

A test's run has no upload of 20 MB, and its server always has a port.
"""

import pytest
from support.openml_server import KEY, OpenMLServer, Refusal

from sas_openml import InputError
from sas_openml._sources.openml import plain_requests
from sas_openml._sources.openml.servers import server_url


@pytest.fixture
def server(no_pauses):
    with OpenMLServer() as server:
        yield server


def test_an_upload_may_take_longer_than_any_timeout_while_it_moves(server, monkeypatch):
    monkeypatch.setattr(plain_requests, "CONNECT_SECONDS", 0.01)
    monkeypatch.setenv("SAS_OPENML_TIMEOUT", "3")
    server.pause_in_reading = 0.05
    server.fail("POST study", Refusal(1031, "All of it came"))
    files = {"description": ("study.xml", "x" * 20_000_000)}
    with pytest.raises(InputError, match="All of it"):
        plain_requests.PlainRequests(server.url, KEY).upload("study/", files)


def test_a_secure_address_without_a_port_stays_as_it_is():
    assert server_url("https://example.org/api/v1/xml/") == "https://example.org/api/v1/xml"
