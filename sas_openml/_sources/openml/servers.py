"""An OpenML server's address, its folder in our cache, and the ways in which it can fail."""

from enum import IntEnum
from pathlib import Path
from urllib.parse import urlsplit

from sas_openml._core.errors import InputError
from sas_openml._core.files import cache_root
from sas_openml._core.text import slug

LIVE_SERVER = "https://www.openml.org/api/v1/xml"
_LONGEST_REASON = 300


class Code(IntEnum):
    """Those of OpenML's error codes that change what is done next."""

    NO_KEY = 102
    BAD_KEY = 103
    DATABASE_BUSY = 107
    PRIVATE_DATASET = 112
    FLOW_EXISTS = 171
    ALIAS_TAKEN = 1038


class ServerError(InputError):
    """The server could not be reached, refused a request or sent nonsense."""

    def __init__(self, message: str, code: int | None = None) -> None:
        super().__init__(message)
        self.code = code
        """OpenML's own code for the error, if the server itself answered."""


class Mishap(ServerError):
    """Another attempt may succeed."""


class Busy(Mishap):
    """The server or its gateway says that it cannot cope just now."""


class NoReply(Mishap):
    """A request ran out of time, and the server may still be working on it."""


class GatewayTimeout(Busy, NoReply):
    """It was the server's gateway that stopped waiting."""


def refusal_by(server: str, code: int, said: str, key: str) -> ServerError:
    """Return the error for what OpenML itself has answered, with its code."""
    if code in (Code.NO_KEY, Code.PRIVATE_DATASET):
        return ServerError(f"{server} refused access.", code)
    reason = without_key(said, key).rstrip(".")
    kind = Busy if code == Code.DATABASE_BUSY else ServerError
    return kind(f"{server} answered: {reason} (code {code}).", code)


def without_key(text: str, key: str) -> str:
    """Return a server's words as one short line. A server may repeat the key that it got."""
    if key:
        text = text.replace(key, "[key]")
    return " ".join(text.split())[:_LONGEST_REASON]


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
    path = parts.path.rstrip("/") or "/api/v1/xml"
    return f"{parts.scheme}://{parts.netloc.lower()}{path}"


def cache_folder(server: str) -> Path:
    """Return where a server's downloads are kept. An id means something else on each server."""
    _, _, address = server.partition("://")
    return cache_root() / slug(address)
