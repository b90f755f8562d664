"""Errors that a user can mend, and help with wording them."""

from collections.abc import Iterable
from difflib import get_close_matches

_MOST_LISTED = 20
_LONGEST_MESSAGE = 500


class InputError(ValueError):
    """Bad input. The message names the cause and the fix; the command exits with status 2."""


def did_you_mean(word: object, options: Iterable[object]) -> str:
    """Return a sentence that suggests the closest option, or else lists the options."""
    by_lower_case = {str(option).lower(): str(option) for option in options}
    close = get_close_matches(str(word).lower(), by_lower_case, n=1)
    if close:
        return f"Did you mean {by_lower_case[close[0]]!r}?"
    names = list(by_lower_case.values())
    n_unlisted = len(names) - _MOST_LISTED
    more = f" and {n_unlisted} more" if n_unlisted > 0 else ""
    return f"Choose from: {', '.join(names[:_MOST_LISTED])}{more}."


def describe(error: BaseException) -> str:
    """Return an exception as one line, short enough for a cell of a table."""
    message = " ".join(str(error).split())[:_LONGEST_MESSAGE]
    return f"{type(error).__name__}: {message}" if message else type(error).__name__
