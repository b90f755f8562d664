"""The `openml` client, with the deadlines that it lacks and without its unlocked cache."""

import logging
import os
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar
from unittest.mock import patch

import openml
import requests

from sas_openml._core.errors import InputError, describe
from sas_openml._sources.openml.servers import ServerError

CONNECT_SECONDS = 3.0
PAUSES = (0.5, 1.5)
"""Seconds to wait before the second and the third attempt."""
_DEADLINE_IN_SILENCES = 60
_DATABASE_BUSY = 107

_T = TypeVar("_T")
_log = logging.getLogger(__name__)
_log.addHandler(logging.NullHandler())
_one_at_a_time = threading.RLock()


class NoReply(ServerError):
    """A request ran out of time, and the server may still be working on it."""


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
        reply: Future[requests.Response] = Future()

        def wait_for_reply() -> None:
            try:
                reply.set_result(send(method, url, timeout=(CONNECT_SECONDS, silence), **options))
            except Exception as error:
                reply.set_exception(error)

        # requests bounds each silence but not the whole, which a trickle of bytes never ends.
        threading.Thread(target=wait_for_reply, daemon=True).start()
        response = reply.result(timeout=_DEADLINE_IN_SILENCES * silence)
        response.encoding = "utf-8"
        return response


@contextmanager
def connected(server: str, key: str = "") -> Iterator[None]:
    """Point the client at `server`, and put its settings back afterwards."""
    with _one_at_a_time, ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="sas-openml-")))
        settings: dict[str, Any] = {"server": server, "apikey": key, "connection_n_retries": 1}
        stack.enter_context(
            patch.multiple(openml.config, _root_cache_directory=scratch, **settings)
        )
        # The client takes no session of ours, and logs through the root logger.
        transport = SimpleNamespace(**{**vars(requests), "Session": _Session})
        stack.enter_context(patch.multiple(openml._api_calls, requests=transport, logging=_log))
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
        raise ServerError(message, error.code, transient=error.code == _DATABASE_BUSY) from None
    except (requests.exceptions.ReadTimeout, TimeoutError):
        message = f"{server} did not answer in time. Set SAS_OPENML_TIMEOUT to wait longer."
        raise NoReply(message, transient=True) from None
    except requests.exceptions.RequestException as error:
        message = (
            f"cannot reach {server}, or the connection broke ({type(error).__name__}). "
            "Check the network and --server."
        )
        raise ServerError(message, transient=True) from None
    except OSError as error:
        raise InputError(f"cannot keep what {server} sent: {describe(error)}.") from None
    except Exception as error:  # the client's parsers raise whatever a strange reply trips
        reason = " ".join(_scrub(f"{type(error).__name__}: {error}").split())[:300]
        raise ServerError(f"{server} sent an unusable reply ({reason}).", transient=True) from None


def retrying(action: Callable[[], _T]) -> _T:
    """Like `once`, with more attempts. `action` must be safe to repeat."""
    for pause in PAUSES:
        try:
            return once(action)
        except ServerError as error:
            if not error.transient:
                raise
        time.sleep(pause)
    return once(action)


def _scrub(text: str) -> str:
    return text.replace(openml.config.apikey, "[key]") if openml.config.apikey else text
