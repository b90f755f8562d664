"""Plain HTTP requests, for the few things that the `openml` package gets wrong or cannot do.

Each caller says which thing that is. Everything else goes through `Client.call`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any
from xml.parsers.expat import ExpatError

import requests
import xmltodict

from sas_openml._sources.openml.deadlines import LONG, silence_seconds, within_deadline
from sas_openml._sources.openml.servers import (
    Busy,
    GatewayTimeout,
    Mishap,
    ServerError,
    refusal_by,
)

CONNECT_SECONDS = 3.0
_BLOCK_BYTES = 2**16

Files = Mapping[str, tuple[str, str]]
"""The file name and the text for each field of an upload."""


@dataclass(frozen=True)
class PlainRequests:
    """Requests to one server. Call them within `Client.once`, which words a broken connection."""

    server: str
    key: str = field(default="", repr=False)

    def get(self, route: str) -> Any:
        """Return the XML at a route such as `run/1`, as nested dictionaries."""
        return _parsed(self._request("GET", f"{self.server}/{route}"))

    def upload(self, route: str, files: Files) -> Any:
        """Send files, with the key in the body, and return the XML of the reply."""
        return _parsed(self._request("POST", f"{self.server}/{route}", files))

    def download(self, url: str) -> bytes:
        """Return a file whose address the server has given, byte for byte."""
        return bytes(self._request("GET", url).content)

    def _request(self, method: str, url: str, files: Files | None = None) -> requests.Response:
        silence = silence_seconds()
        # The time to connect also bounds each write. An upload may have longer, since a small
        # request has always shown before it that the server is there.
        timeout = (silence if files else CONNECT_SECONDS, silence)
        form = {"api_key": self.key} if files else None

        def send() -> requests.Response:
            with _BlockwiseSession() as session:
                return session.request(method, url, data=form, files=files, timeout=timeout)

        # `requests` bounds each silence, but a trickle of bytes would never end.
        response = within_deadline(send, LONG)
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
        return refusal_by(self.server, code, said, self.key)

    def _http_error(self, url: str, status: int) -> Mishap:
        """Return the error for a response that is not OpenML's own, such as a gateway's page."""
        is_busy = status == HTTPStatus.TOO_MANY_REQUESTS or status >= 500
        if not is_busy:
            return Mishap(f"{url} sent an unusable reply (HTTP {status}).")
        kind = GatewayTimeout if status == HTTPStatus.GATEWAY_TIMEOUT else Busy
        return kind(f"{self.server} is busy: it sent an unusable reply (HTTP {status}).")


def _parsed(response: requests.Response) -> Any:
    return xmltodict.parse(response.content.decode("utf-8", "replace"))


class _BlockwiseSession(requests.Session):
    """Writes an upload in blocks. In one write, all of it would have to go within one timeout."""

    def send(self, request: Any, **options: Any) -> requests.Response:
        body = request.body
        if isinstance(body, bytes):
            starts = range(0, len(body), _BLOCK_BYTES)
            request.body = [body[start : start + _BLOCK_BYTES] for start in starts]
        return super().send(request, **options)
