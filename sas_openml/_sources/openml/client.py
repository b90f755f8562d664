"""Call the `openml` package's public functions for one server, with errors in plain words.

The package's server, API key and cache are settings of the whole process. So each call sets them,
runs under a deadline, and puts them back.
"""

import logging
import math
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from tempfile import TemporaryDirectory
from typing import TypeVar

import openml
import requests
from openml.exceptions import (
    OpenMLNotAuthorizedError,
    OpenMLPrivateDatasetError,
    OpenMLServerError,
    OpenMLServerException,
)

from sas_openml._core.errors import InputError, describe
from sas_openml._sources.openml.deadlines import SHORT, within_deadline
from sas_openml._sources.openml.plain_requests import PlainRequests
from sas_openml._sources.openml.servers import Busy, Code, Mishap, NoReply, refusal_by, without_key

PAUSES: tuple[float, ...] = (0.5, 1.5, 4, 8, 16, 30, 30, 30)
"""Seconds between attempts. Only a busy server gets more than the first `N_BRIEF_PAUSES`."""
N_BRIEF_PAUSES = 2

_T = TypeVar("_T")

log = logging.getLogger("sas_openml")
_one_at_a_time = threading.Lock()
_given_up: dict[str, float] = {}
"""When each server last outlasted the pauses. A suite then waits once, and not for each task."""


@dataclass(frozen=True)
class Client:
    """Talks to one server. An action for `once` or `retrying` makes its requests through it."""

    server: str
    key: str = field(default="", repr=False)

    @property
    def plain(self) -> PlainRequests:
        return PlainRequests(self.server, self.key)

    def call(
        self, action: Callable[[], _T], *, with_key: bool = False, patience: int = SHORT
    ) -> _T:
        """Run calls to the `openml` package, for at most `patience` silences.

        Ask for the key only around a POST. The package would put it into the address of a GET, and
        from there it gets into logs and error messages.
        """
        key = self.key if with_key else ""
        with _one_at_a_time, _configured(self.server, key):
            return self.once(lambda: within_deadline(action, patience))

    def once(self, action: Callable[[], _T]) -> _T:
        """Run an action that talks to the server, and turn any failure into a `ServerError`."""
        server = self.server
        try:
            return action()
        except (InputError, MemoryError):
            raise
        except OpenMLNotAuthorizedError:
            raise refusal_by(server, Code.NO_KEY, "", self.key) from None
        except OpenMLPrivateDatasetError:
            raise refusal_by(server, Code.PRIVATE_DATASET, "", self.key) from None
        except OpenMLServerException as error:
            # A refused flow comes back whole, ahead of the reason.
            *_, last_line = error.message.strip().splitlines() or [""]
            said = last_line.removesuffix(" - None")
            raise refusal_by(server, error.code, said, self.key) from None
        except OpenMLServerError as error:  # an error page that is not OpenML's, as a gateway's
            status = re.search(r"Status code: (\d+)", str(error))
            shown = f" (HTTP {status[1]})" if status else ""
            raise Busy(f"{server} is busy: it sent an unusable reply{shown}.") from None
        except (requests.exceptions.ReadTimeout, TimeoutError):
            raise NoReply(
                f"{server} did not answer in time. Set SAS_OPENML_TIMEOUT to wait longer."
            ) from None
        except requests.exceptions.RequestException as error:
            raise Mishap(
                f"cannot reach {server}, or the connection broke ({type(error).__name__}). "
                "Check the network and --server."
            ) from None
        except OSError as error:
            raise InputError(f"cannot keep what {server} sent: {describe(error)}.") from None
        except Exception as error:  # a strange reply can trip almost any exception
            reason = without_key(f"{type(error).__name__}: {error}", self.key)
            raise Mishap(f"{server} sent an unusable reply ({reason}).") from None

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


@contextmanager
def _configured(server: str, key: str) -> Iterator[None]:
    """Point the package at a server, with an empty cache, and put its settings back afterwards."""
    config = openml.config
    with ExitStack() as stack:
        # Its cache is unlocked, and keeps a reply before parsing it. A broken one would come again.
        scratch = TemporaryDirectory(prefix="sas-openml-", ignore_cleanup_errors=True)
        stack.enter_context(scratch)
        stack.callback(config.set_root_cache_directory, config.get_config_as_dict()["cachedir"])
        config.set_root_cache_directory(scratch.name)

        # With attempts of its own, it would send again what the server may already have stored.
        settings = {"server": f"{server}/", "apikey": key, "connection_n_retries": 1}
        for name, value in settings.items():
            stack.callback(setattr, config, name, getattr(config, name))
            setattr(config, name, value)

        # It calls `logging.info`, which gives a root logger without handlers one that prints.
        silent = logging.NullHandler()
        logging.root.addHandler(silent)
        stack.callback(logging.root.removeHandler, silent)
        yield
