"""Numbers and lists in words."""

from collections.abc import Iterable

from codeaudit.core.changes import Range
from codeaudit.core.findings import Group, Rarity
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
    if commits := rates.calibration_commits:
        return (
            f"as calibrated, {percent(rates.false_alarms)} of {commits:,} earlier commits here "
            "get such a finding"
        )
    return f"about {percent(rates.false_alarms)} of human-written {rates.unit} get such a finding"


def misses(rates: ErrorRates, lines: int) -> str:
    """Give the share of AI-written changes that get no finding, by size where that is known."""
    bands = [recall for fewest, recall in rates.recall_by_size if fewest <= lines]
    share = percent(1 - (bands[-1] if bands else rates.recall))
    about, size = "at least" if rates.bar_raised else "about", " of this size" * bool(bands)
    return f"{about} {share} of AI-written changes{size} go unnoticed"


def strength(rarity: Rarity | None, tipped_by: str | None) -> str:
    """Say in whole sentences how unusual a flagged change is."""
    if not rarity:
        return ""
    about = "At most" if rarity.is_bound else "About"
    sentence = f"{about} 1 in {rarity.one_in:,} human changes scores this high."
    if not tipped_by:
        return sentence
    return (
        f"{sentence} The code alone was not enough: the wording of {tipped_by} tipped the verdict."
    )


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))


def line_ranges(ranges: Iterable[Range]) -> str:
    return ", ".join(f"{first}-{last}" if last > first else str(first) for first, last in ranges)


def origin_of(group: Group) -> str:
    origin = group.origin
    return f"First written in commit {origin.commit[:12]}, dated {origin.date}." if origin else ""
