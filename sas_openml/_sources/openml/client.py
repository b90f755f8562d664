"""The `openml` client, with the deadlines that it lacks and without its unlocked cache.

The client takes no session, timeout or logger of ours, so `connected` replaces two of its names.
"""

import logging
import math
import os
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from http import HTTPStatus
from types import SimpleNamespace
from typing import Any, TypeVar
from unittest.mock import patch

import openml
import requests

from sas_openml._core.errors import InputError, describe
from sas_openml._sources.openml.servers import Busy, GatewayTimeout, Mishap, NoReply, ServerError

CONNECT_SECONDS = 3.0
PAUSES = (0.5, 1.5, 4, 8, 16, 30, 30, 30)
"""Seconds between attempts. Only a busy server gets more than the first `BRIEF`."""
BRIEF = 2
_BLOCK_BYTES = 2**16
_DEADLINE_IN_SILENCES = 60
_DATABASE_BUSY = 107

_T = TypeVar("_T")
log = logging.getLogger("sas_openml")
_clients_log = logging.getLogger("openml.requests")
_clients_log.addHandler(logging.NullHandler())
_one_at_a_time = threading.RLock()
_given_up: dict[str, float] = {}
"""When each server last outlasted the pauses. A suite then waits once, and not for each task."""


def silence_seconds() -> float:
    """How long the server may send nothing."""
    value = os.environ.get("SAS_OPENML_TIMEOUT") or "30"
    if not value.replace(".", "", 1).isdecimal() or not 0 < float(value) <= 10**5:
        raise InputError(f"SAS_OPENML_TIMEOUT must be a number of seconds, but it is {value!r}.")
    return float(value)


class _Session(requests.Session):
    def request(self, method: str, url: str, **options: Any) -> requests.Response:
        # Reading needs no key, and one in a URL ends up in logs and error messages.
        (options.get("params") or {}).pop("api_key", None)
        silence, send = silence_seconds(), super().request
        # The time to connect also bounds each write. A small request has always gone first.
        timeout = (silence if options.get("files") else CONNECT_SECONDS, silence)
        reply: Future[requests.Response] = Future()

        def wait_for_reply() -> None:
            try:
                reply.set_result(send(method, url, timeout=timeout, **options))
            except Exception as error:
                reply.set_exception(error)

        # requests bounds each silence but not the whole, which a trickle of bytes never ends.
        threading.Thread(target=wait_for_reply, daemon=True).start()
        response = reply.result(timeout=_DEADLINE_IN_SILENCES * silence)
        response.encoding, status = "utf-8", response.status_code
        is_busy = status == HTTPStatus.TOO_MANY_REQUESTS or status >= 500
        if is_busy and "oml:error" not in response.text:
            kind = GatewayTimeout if status == HTTPStatus.GATEWAY_TIMEOUT else Busy
            raise kind(
                f"{openml.config.server} is busy: it sent an unusable reply (HTTP {status})."
            )
        return response

    def send(self, request: Any, **options: Any) -> requests.Response:
        if isinstance(body := request.body, bytes):  # in one write, all must go within a timeout
            request.body = [body[i : i + _BLOCK_BYTES] for i in range(0, len(body), _BLOCK_BYTES)]
        return super().send(request, **options)


def get(url: str) -> bytes:
    """Return a reply as it is, where the client would decode it or drop a part."""
    with _Session() as session:
        response = session.get(url)
    if not response.ok:
        raise Mishap(f"{url} sent an unusable reply (HTTP {response.status_code}).")
    return bytes(response.content)


@contextmanager
def connected(server: str, key: str = "") -> Iterator[None]:
    """Point the client at `server`, and put its settings back afterwards."""
    with _one_at_a_time, ExitStack() as stack:
        scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="sas-openml-"))
        config = openml.config
        stack.callback(config.set_root_cache_directory, config.get_config_as_dict()["cachedir"])
        config.set_root_cache_directory(scratch)
        settings: dict[str, Any] = {"server": server, "apikey": key, "connection_n_retries": 1}
        stack.enter_context(patch.multiple(config, **settings))
        transport = SimpleNamespace(**{**vars(requests), "Session": _Session})
        stack.enter_context(
            patch.multiple(openml._api_calls, requests=transport, logging=_clients_log)
        )
        yield


def once(action: Callable[[], _T]) -> _T:
    """Run calls to the client, and turn whatever goes wrong into a `ServerError`."""
    server = openml.config.server
    try:
        return action()
    except (InputError, MemoryError):
        raise
    except (
        openml.exceptions.OpenMLNotAuthorizedError,
        openml.exceptions.OpenMLPrivateDatasetError,
    ):
        raise ServerError(f"{server} refused access.", 102) from None
    except openml.exceptions.OpenMLServerException as error:
        # A refused flow comes back whole, ahead of the reason.
        reason = _scrub(error.message.strip().splitlines()[-1].removesuffix(" - None"))
        message = f"{server} answered: {reason[:300].rstrip('.')} (code {error.code})."
        raise (Busy if error.code == _DATABASE_BUSY else ServerError)(message, error.code) from None
    except (requests.exceptions.ReadTimeout, TimeoutError):
        message = f"{server} did not answer in time. Set SAS_OPENML_TIMEOUT to wait longer."
        raise NoReply(message) from None
    except requests.exceptions.RequestException as error:
        message = (
            f"cannot reach {server}, or the connection broke ({type(error).__name__}). "
            "Check the network and --server."
        )
        raise Mishap(message) from None
    except OSError as error:
        raise InputError(f"cannot keep what {server} sent: {describe(error)}.") from None
    except Exception as error:  # the client's parsers raise whatever a strange reply trips
        reason = " ".join(_scrub(f"{type(error).__name__}: {error}").split())[:300]
        raise Mishap(f"{server} sent an unusable reply ({reason}).") from None


def retrying(action: Callable[[], _T]) -> _T:
    """Like `once`, with more attempts. `action` must be safe to repeat."""
    server, attempt = openml.config.server, 0
    is_patient = time.monotonic() - _given_up.pop(server, -math.inf) > sum(PAUSES)
    while True:
        try:
            return once(action)
        except Mishap as error:
            pauses = PAUSES if isinstance(error, Busy) and is_patient else PAUSES[:BRIEF]
            if attempt >= len(pauses):
                if isinstance(error, Busy):
                    _given_up[server] = time.monotonic()
                raise
            if attempt >= BRIEF:
                log.warning("%s Trying again in %g seconds.", error, pauses[attempt])
        time.sleep(pauses[attempt])
        attempt += 1


def _scrub(text: str) -> str:
    return text.replace(openml.config.apikey, "[key]") if openml.config.apikey else text
