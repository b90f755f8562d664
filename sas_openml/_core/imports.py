"""Spare the garbage collector the many objects that imports make, nearly all of which stay."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def lasting_imports() -> Iterator[None]:
    """Keep the collector off this block's imports for good, even when the process ends.

    That exempts all else that is alive too, so it is for the command and its workers, and never
    for a user's process.
    """
    n_modules = len(sys.modules)
    gc.disable()
    try:
        yield
        if len(sys.modules) > n_modules:
            gc.freeze()
    finally:
        gc.enable()
