"""One file as the page holds it: which lines are shaded as what, and the source to show."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from codeaudit.core.changes import Range, to_lines, to_ranges
from codeaudit.core.findings import Group, Origin, Status
from codeaudit.core.results import ChangeResult, Extract
from codeaudit.plumbing.phrases import strength
from codeaudit.plumbing.sequences import group_by
from codeaudit.report.wording import printable

_FLAGGED = (Status.UNDECLARED, Status.BASELINED, Status.IGNORED)


class Origins(dict[Origin, int]):
    """The page names an origin by its number, and an origin gets one when it is first named."""

    def number(self, origin: Origin | None) -> int | None:
        return self.setdefault(origin, len(self)) if origin else None


class Mark(Struct, frozen=True, omit_defaults=True):
    """Lines that are shaded, and listed beside the source. No line has two marks."""

    status: Status
    ranges: tuple[Range, ...]
    origin: int | None = None
    reasons: tuple[str, ...] = ()


def flagged_groups(groups: Sequence[Group]) -> list[Group]:
    """Return the groups that get a mark each, in the page's order: findings come first."""
    flagged = (group for group in groups if group.status in _FLAGGED)
    return sorted(flagged, key=lambda group: (_FLAGGED.index(group.status), _note_line(group)))


def _note_line(group: Group) -> int:
    return group.evidence.region[0] if group.evidence else group.start_line


def flagged_marks(groups: Sequence[Group], origins: Origins) -> Iterator[Mark]:
    for group in flagged_groups(groups):
        reasons = tuple(map(printable, group.evidence.reasons if group.evidence else ()))
        if group.rarity and group.status is Status.UNDECLARED:
            reasons += (strength(group.rarity, group.tipped_by),)
        yield Mark(group.status, group.ranges, origins.number(group.origin), reasons)


def declared_marks(groups: Sequence[Group], origins: Origins) -> Iterator[Mark]:
    """There is one for each origin. Only in a tree is every line of a declared group declared."""
    declared = (group for group in groups if group.status is Status.DECLARED)
    for origin, own in group_by(declared, lambda group: group.origin).items():
        lines = sorted(to_lines(span for group in own for span in group.ranges))
        yield Mark(Status.DECLARED, to_ranges(lines), origins.number(origin))


def origin_ranges(groups: Sequence[Group], origins: Origins) -> list[tuple[int, int, int | None]]:
    return [
        (first, last, origins.number(group.origin))
        for group in groups
        if group.origin
        for first, last in group.ranges
    ]


def whole_source(change: ChangeResult, path: str) -> list[Extract]:
    text = change.summary.sources.get(path) if change.summary else None
    return [Extract(1, text.removesuffix("\n"))] if text else []


def first_lines(groups: Sequence[Group]) -> list[Extract]:
    """Return the start of each finding, for a file whose source has no room on the page."""
    found = (group.evidence for group in flagged_groups(groups) if group.evidence)
    return sorted(Extract(own.region[0], "\n".join(own.excerpt)) for own in found if own.excerpt)
