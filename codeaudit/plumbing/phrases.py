"""Numbers and lists in words."""

from collections.abc import Iterable

from codeaudit.core.changes import Range
from codeaudit.core.results import ErrorRates
from codeaudit.plumbing.sequences import unique

_NAMES_SHOWN = 5


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some(names: Iterable[str]) -> str:
    """Name the first few, and say how many more there are."""
    distinct = unique(names)
    more = len(distinct) - _NAMES_SHOWN
    return ", ".join(distinct[:_NAMES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")


def percent(rate: float) -> str:
    if 0 < rate < 0.0001:
        return "<0.01%"
    if 0.99 < rate < 1:
        return f"{min(rate, 0.999):.1%}"
    return f"{rate * 100:.2g}%" if rate < 0.1 else f"{rate:.0%}"


def false_alarms(rates: ErrorRates) -> str:
    return f"about {percent(rates.false_alarms)} of human-written {rates.unit} get such a finding"


def line_ranges(ranges: Iterable[Range]) -> str:
    return ", ".join(f"{first}-{last}" if last > first else str(first) for first, last in ranges)
