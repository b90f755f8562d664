"""Write numbers and lists as a reader sees them, alike in the terminal and in the report."""

import math
from collections.abc import Iterable

from sas_openml._core.scores import PERCENT

MISSING = "\N{EN DASH}"
MINUS = "\N{MINUS SIGN}"
_HUGE = 1e10  # A number this large gets an exponent, so that it fits a column.
_SMALLEST_P = 0.001


def fixed(value: float, digits: int = 2) -> str:
    """Write a number with this many decimals."""
    if math.isnan(value):
        return MISSING
    # The format's `z` drops the sign of a number that rounds to zero.
    text = f"{value:z.{digits}f}" if abs(value) < _HUGE else f"{value:.1e}"
    return text.replace("-", MINUS)


def significant(value: float, digits: int = 4) -> str:
    """Write a number of any size with at least this many significant digits."""
    if math.isnan(value):
        return MISSING
    if 10 ** (digits - 1) <= abs(value) < _HUGE:
        text = f"{value:,.0f}"
    else:
        text = f"{value:z#.{digits}g}".removesuffix(".")  # `#` keeps the zeros at the end
    return text.replace("-", MINUS)


def signed(gain: float, unit: str = PERCENT) -> str:
    """Write a gain with its sign, even where it is so small that its digits are all zero."""
    if math.isnan(gain) or gain == 0:
        return fixed(gain, 1)
    sign = "+" if gain > 0 else MINUS
    size = fixed(abs(gain), 1) if unit == PERCENT else significant(abs(gain), 3)
    return sign + size


def with_interval(
    gain: float, low: float = math.nan, high: float = math.nan, unit: str = PERCENT
) -> str:
    """Write a gain and, if it has one, its interval, as in `+3.1 [+0.4, +5.8]`."""
    if math.isnan(low):
        return signed(gain, unit)
    return f"{signed(gain, unit)} [{signed(low, unit)}, {signed(high, unit)}]"


def share(value: float) -> str:
    """Write a share of 1 in percent, without the percent sign."""
    return fixed(100 * value, 1)


def probability(value: float) -> str:
    """Write a p-value for a table's cell."""
    return f"<{_SMALLEST_P}" if value < _SMALLEST_P else fixed(value, 3)


def p_equals(value: float) -> str:
    """Write a p-value for a sentence."""
    return f"p < {_SMALLEST_P}" if value < _SMALLEST_P else f"p = {value:.3f}"


def count(number: float, noun: str) -> str:
    """Write `1 row` or `1,200 rows`."""
    ending = "" if number == 1 else "s"
    return f"{number:,.0f} {noun}{ending}"


def listing(words: Iterable[object]) -> str:
    """Write `a, b and c`. There must be at least one word."""
    *others, last = map(str, words)
    return f"{', '.join(others)} and {last}" if others else last
