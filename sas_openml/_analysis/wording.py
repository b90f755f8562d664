"""Numbers and lists as a reader sees them."""

import math
from collections.abc import Iterable

from sas_openml._core.scores import PERCENT

MISSING = "\N{EN DASH}"
_MINUS = "\N{MINUS SIGN}"
_LONGEST = 1e10


def fixed(value: float, digits: int = 2) -> str:
    text = f"{value:z.{digits}f}" if abs(value) < _LONGEST else f"{value:.1e}"
    return MISSING if math.isnan(value) else text.replace("-", _MINUS)


def significant(value: float, digits: int = 4) -> str:
    """For a number in any unit."""
    is_large = 10 ** (digits - 1) <= abs(value) < _LONGEST
    text = f"{value:,.0f}" if is_large else f"{value:z#.{digits}g}".removesuffix(".")
    return MISSING if math.isnan(value) else text.replace("-", _MINUS)


def signed(gain: float, unit: str = PERCENT) -> str:
    if math.isnan(gain) or not gain:
        return fixed(gain, 1)
    size = fixed(abs(gain), 1) if unit == PERCENT else significant(abs(gain), 3)
    return ("+" if gain > 0 else _MINUS) + size


def with_interval(
    gain: float, low: float = math.nan, high: float = math.nan, unit: str = PERCENT
) -> str:
    bounds = "" if math.isnan(low) else f" [{signed(low, unit)}, {signed(high, unit)}]"
    return signed(gain, unit) + bounds


def share(value: float) -> str:
    return fixed(100 * value, 1)


def probability(value: float) -> str:
    return "<0.001" if value < 0.001 else fixed(value, 3)


def p_equals(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.3f}"


def count(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun if number == 1 else noun + 's'}"


def listing(words: Iterable[object]) -> str:
    *others, last = map(str, words)
    return f"{', '.join(others)} and {last}" if others else last
