"""Requests to OpenML's REST API, with deadlines, further attempts and errors in plain words.

The `openml` package calls the same routes, but it cannot be given a timeout, it puts the API key
into the address of each GET, and its server is a setting of the whole process.
"""

import logging
import math
import os
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any, TypeVar
from xml.parsers.expat import ExpatError

import requests
import xmltodict

from sas_openml._core.errors import InputError, describe
from sas_openml._sources.openml.servers import (
    Busy,
    Code,
    GatewayTimeout,
    Mishap,
    NoReply,
    ServerError,
)

CONNECT_SECONDS = 3.0
PAUSES: tuple[float, ...] = (0.5, 1.5, 4, 8, 16, 30, 30, 30)
"""Seconds between attempts. Only a busy server gets more than the first `N_BRIEF_PAUSES`."""
N_BRIEF_PAUSES = 2
_BLOCK_BYTES = 2**16
_DEADLINE_IN_SILENCES = 60
"""A whole request may take this many times as long as one silence may."""
_LONGEST_REASON = 300
_LISTS = ("oml:input", "oml:parameter", "oml:ignore_attribute", "oml:task_id")
"""These elements may repeat, so they are read as lists even where there is one."""

Files = Mapping[str, tuple[str, str]]
"""The file name and the text for each field of an upload."""
_T = TypeVar("_T")

log = logging.getLogger("sas_openml")
_given_up: dict[str, float] = {}
"""When each server last outlasted the pauses. A suite then waits once, and not for each task."""


@dataclass(frozen=True)
class Client:
    """Talks to one server. The key goes only into the body of a POST, as reading needs none."""

    server: str
    key: str = field(default="", repr=False)

    def get(self, route: str) -> Any:
        """Return the XML at a route such as `task/1`, as nested dictionaries."""
        response = self._request("GET", f"{self.server}/{route}")
        return _parsed(response)

    def post(
        self, route: str, fields: Mapping[str, str] | None = None, files: Files | None = None
    ) -> Any:
        """Send a form with the key, and return the XML of the reply as nested dictionaries."""
        form = {**(fields or {}), "api_key": self.key}
        response = self._request("POST", f"{self.server}/{route}", form, files)
        return _parsed(response)

    def download(self, url: str) -> bytes:
        """Return a file whose address the server has given."""
        return bytes(self._request("GET", url).content)

    def once(self, action: Callable[[], _T]) -> _T:
        """Run an action that reads replies. One that lacks what it reads becomes a `Mishap`."""
        try:
            return action()
        except (InputError, MemoryError):
            raise
        except OSError as error:
            raise InputError(f"cannot keep what {self.server} sent: {describe(error)}.") from None
        except Exception as error:  # a strange reply can trip almost any exception
            reason = self._without_key(f"{type(error).__name__}: {error}")
            raise Mishap(f"{self.server} sent an unusable reply ({reason}).") from None

    def retrying(self, action: Callable[[], _T]) -> _T:
        """Run an action as `once` does, and again after each `Mishap`. It must be repeatable."""
        since_given_up = time.monotonic() - _given_up.pop(self.server, -math.inf)
        is_patient = since_given_up > sum(PAUSES)
        attempt = 0
        while True:
            try:
                return self.once(action)
            except Mishap as error:
                is_busy = isinstance(error, Busy)
                pauses = PAUSES if is_busy and is_patient else PAUSES[:N_BRIEF_PAUSES]
                if attempt >= len(pauses):
                    if is_busy:
                        _given_up[self.server] = time.monotonic()
                    raise
                if attempt >= N_BRIEF_PAUSES:
                    log.warning("%s Trying again in %g seconds.", error, pauses[attempt])
            time.sleep(pauses[attempt])
            attempt += 1

    def _request(
        self,
        method: str,
        url: str,
        form: Mapping[str, str] | None = None,
        files: Files | None = None,
    ) -> requests.Response:
        """Return a good response, or raise the `ServerError` that says what went wrong."""
        try:
            response = _within_deadline(method, url, form, files)
        except (requests.exceptions.ReadTimeout, TimeoutError):
            raise NoReply(
                f"{self.server} did not answer in time. Set SAS_OPENML_TIMEOUT to wait longer."
            ) from None
        except requests.exceptions.RequestException as error:
            raise Mishap(
                f"cannot reach {self.server}, or the connection broke ({type(error).__name__}). "
                "Check the network and --server."
            ) from None
        if response.status_code != HTTPStatus.OK:
            raise self._refusal(response) or self._http_error(url, response.status_code)
        return response

    def _refusal(self, response: requests.Response) -> ServerError | None:
        """Return the error that OpenML itself reports in a response, if it reports one."""
        try:
            error = _parsed(response)["oml:error"]
            code = int(error["oml:code"])
            parts = [error["oml:message"], error.get("oml:additional_information")]
            said = " - ".join(part for part in parts if part)
        except (ExpatError, KeyError, TypeError, ValueError):
            return None
        if code in (Code.NO_KEY, Code.PRIVATE_DATASET):
            return ServerError(f"{self.server} refused access.", code)
        reason = self._without_key(said).rstrip(".")
        kind = Busy if code == Code.DATABASE_BUSY else ServerError
        return kind(f"{self.server} answered: {reason} (code {code}).", code)

    def _http_error(self, url: str, status: int) -> Mishap:
        """Return the error for a response that is not OpenML's own, such as a gateway's page."""
        is_busy = status == HTTPStatus.TOO_MANY_REQUESTS or status >= 500
        if not is_busy:
            return Mishap(f"{url} sent an unusable reply (HTTP {status}).")
        kind = GatewayTimeout if status == HTTPStatus.GATEWAY_TIMEOUT else Busy
        return kind(f"{self.server} is busy: it sent an unusable reply (HTTP {status}).")

    def _without_key(self, text: str) -> str:
        """Return a server's words as one short line. A server may repeat the key that it got."""
        if self.key:
            text = text.replace(self.key, "[key]")
        return " ".join(text.split())[:_LONGEST_REASON]


def _parsed(response: requests.Response) -> Any:
    # OpenML's replies are UTF-8, whatever their headers say.
    text = response.content.decode("utf-8", "replace")
    return xmltodict.parse(text, force_list=_LISTS)


def _within_deadline(
    method: str, url: str, form: Mapping[str, str] | None, files: Files | None
) -> requests.Response:
    """Send one request. `requests` bounds each silence, but a trickle of bytes would never end."""
    silence = _silence_seconds()
    # The time to connect also bounds each write. An upload may have longer, since a small request
    # has always shown before it that the server is there.
    timeout = (silence if files else CONNECT_SECONDS, silence)
    reply: Future[requests.Response] = Future()

    def wait_for_reply() -> None:
        try:
            with _BlockwiseSession() as session:
                response = session.request(method, url, data=form, files=files, timeout=timeout)
            reply.set_result(response)
        except Exception as error:
            reply.set_exception(error)

    threading.Thread(target=wait_for_reply, daemon=True).start()
    return reply.result(timeout=_DEADLINE_IN_SILENCES * silence)


def _silence_seconds() -> float:
    """Return for how long the server may send nothing."""
    value = os.environ.get("SAS_OPENML_TIMEOUT") or "30"
    is_number = value.replace(".", "", 1).isdecimal()
    if not is_number or not 0 < float(value) <= 10**5:
        raise InputError(f"SAS_OPENML_TIMEOUT must be a number of seconds, but it is {value!r}.")
    return float(value)


class _BlockwiseSession(requests.Session):
    """Writes an upload in blocks. In one write, all of it would have to go within one timeout."""

    def send(self, request: Any, **options: Any) -> requests.Response:
        body = request.body
        if isinstance(body, bytes):
            starts = range(0, len(body), _BLOCK_BYTES)
            request.body = [body[start : start + _BLOCK_BYTES] for start in starts]
        return super().send(request, **options)
