"""Numbers and lists as a reader sees them."""

import math
from collections.abc import Iterable

MISSING = "\N{EN DASH}"
_MINUS = "\N{MINUS SIGN}"
_LONGEST = 1e10


def fixed(value: float, digits: int = 2) -> str:
    text = f"{value:z.{digits}f}" if abs(value) < _LONGEST else f"{value:.1e}"
    return MISSING if math.isnan(value) else text.replace("-", _MINUS)


def signed(value: float) -> str:
    if math.isnan(value):
        return MISSING
    text = f"{value:+.1f}" if abs(value) < _LONGEST else f"{value:+.1e}"
    return text.replace("-", _MINUS) if value else "0.0"


def percent(value: float) -> str:
    return "an undefined amount" if math.isnan(value) else f"{signed(value)}%"


def compared(gain: float) -> str:
    if not gain:
        return "level with"
    size = f"{fixed(abs(gain), 1)}%" if abs(gain) >= 0.05 else "under 0.1%"
    return f"{size} {'better' if gain > 0 else 'worse'} than"


def with_interval(value: float, low: float, high: float) -> str:
    return signed(value) + ("" if math.isnan(low) else f" [{signed(low)}, {signed(high)}]")


def share(value: float) -> str:
    return fixed(100 * value, 1)


def significant(value: float, digits: int = 4) -> str:
    """For a number in any unit."""
    if math.isnan(value):
        return MISSING
    is_large = 10 ** (digits - 1) <= abs(value) < _LONGEST
    text = f"{value:,.0f}" if is_large else f"{value:z#.{digits}g}".removesuffix(".")
    return text.replace("-", _MINUS)


def probability(value: float) -> str:
    return "<0.001" if value < 0.001 else fixed(value, 3)


def p_equals(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.3f}"


def count(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'s' * int(number != 1)}"


def listing(words: Iterable[object]) -> str:
    *others, last = map(str, words)
    return f"{', '.join(others)} and {last}" if others else last


def span(numbers: Iterable[int], noun: str) -> str:
    """`5 folds`, or `2 to 10 folds` where they differ."""
    distinct = sorted(set(numbers))
    return f"{distinct[0]:,} to " * (len(distinct) > 1) + count(distinct[-1], noun)
