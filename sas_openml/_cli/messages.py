"""How `fit` and `predict` pass on notes, warnings and a plugin's errors."""

import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from sas_openml._core.errors import InputError, describe
from sas_openml._core.text import printable


def tell(notes: Iterable[object]) -> None:
    """Print each note on standard error."""
    for note in notes:
        print(printable(f"note: {note}"), file=sys.stderr, flush=True)


@contextmanager
def as_plain_messages() -> Iterator[None]:
    """Show a warning as a note, and a model's exception as one line without a traceback."""
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: tell([message])
        try:
            yield
        except (InputError, OSError):
            raise
        except Exception as error:
            raise InputError(f"the model failed ({describe(error)}).") from None
