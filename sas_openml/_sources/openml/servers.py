"""An OpenML server's address, and its folder in our cache."""

from pathlib import Path
from urllib.parse import urlsplit

from sas_openml._core.errors import InputError
from sas_openml._core.files import cache_root
from sas_openml._core.text import slug

LIVE_SERVER = "https://www.openml.org/api/v1/xml"


class ServerError(InputError):
    """The server could not be reached, refused a request or sent nonsense."""

    def __init__(self, message: str, code: int | None = None) -> None:
        super().__init__(message)
        self.code = code


class Mishap(ServerError):
    """Another attempt may succeed."""


class Busy(Mishap):
    """The server or its gateway says that it cannot cope just now."""


class NoReply(Mishap):
    """A request ran out of time, and the server may still be working on it."""


class GatewayTimeout(Busy, NoReply):
    """It was the server's gateway that stopped waiting."""


def server_url(server: str | None) -> str:
    """Return one spelling for each server. A bare host gets OpenML's usual path."""
    try:
        parts = urlsplit((server or LIVE_SERVER).strip())
        is_plain = parts.hostname and parts.port != 0 and not (parts.query or parts.username)
    except ValueError:
        is_plain = False
    if not is_plain or parts.scheme not in ("http", "https"):
        # The address is not repeated, because it may hold a key.
        raise InputError(f"'server' must be an address such as {LIVE_SERVER}, with no key in it.")
    return f"{parts.scheme}://{parts.netloc.lower()}{parts.path.rstrip('/') or '/api/v1/xml'}"


def cache_folder(server: str) -> Path:
    return cache_root() / slug(server.partition("://")[2])
