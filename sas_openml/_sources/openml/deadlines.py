"""Stop waiting for an OpenML server. The `openml` package itself takes no timeout."""

import ctypes
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from sas_openml._core.errors import InputError

# How many silences a call may take in all. A short one makes up to three small requests, and a
# long one moves a file of any size.
SHORT = 3
LONG = 60

_T = TypeVar("_T")


def silence_seconds() -> float:
    """Return for how long the server may send nothing."""
    value = os.environ.get("SAS_OPENML_TIMEOUT") or "30"
    is_number = value.replace(".", "", 1).isdecimal()
    if not is_number or not 0 < float(value) <= 10**5:
        raise InputError(f"SAS_OPENML_TIMEOUT must be a number of seconds, but it is {value!r}.")
    return float(value)


def within_deadline(action: Callable[[], _T], n_silences: int) -> _T:
    """Run an action in a thread of its own, and raise `TimeoutError` if it takes too long."""
    seconds = n_silences * silence_seconds()
    outcome: Future[_T] = Future()

    def run() -> None:
        try:
            outcome.set_result(action())
        except Exception as error:
            outcome.set_exception(error)
        except _Abandoned:
            pass

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    try:
        wait([outcome], timeout=seconds)
    finally:
        if not outcome.done():
            _stop(thread)
    return outcome.result(timeout=0)


def _stop(thread: threading.Thread) -> None:
    """Make a thread exit as soon as it wakes from its wait for the network.

    Left alone, it would make its next request after the package's settings have been put back, and
    so to another server.
    """
    thread_id = ctypes.c_ulong(thread.ident or 0)
    ctypes.pythonapi.PyThreadState_SetAsyncExc(thread_id, ctypes.py_object(_Abandoned))


class _Abandoned(BaseException):
    """Ends a thread that nobody waits for. No library's `except Exception` catches it."""
