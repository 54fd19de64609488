"""The figures of a whole report, joined over its trees or commits."""

from typing import NamedTuple

from codeaudit.core.results import ChangeResult, Report, by_month
from codeaudit.core.shares import Estimate, Lines, Review, total, total_by


class Overview(NamedTuple):
    lines: Lines
    estimate: Estimate
    flagged: int
    """Lines, by the code alone."""


def overview(changes: list[ChangeResult]) -> Overview:
    """The trees of one organisation may well err together, so their intervals add up in full."""
    trees = [(c.summary.lines, c.summary.estimate) for c in changes if c.summary]
    lines = total(lines for lines, _ in trees)
    weighted = [[share * its.scored for share in estimate] for its, estimate in trees]
    estimate = Estimate(*(lines.share(sum(column)) for column in zip(*weighted, strict=True)))
    flagged = sum(group.lines for change in changes for group in change.groups if group.flagged)
    return Overview(lines, estimate, flagged)


def trend(report: Report) -> dict[str, Lines]:
    if report.command == "history":
        return by_month(report.changes)
    return total_by(m for c in report.changes if c.summary for m in c.summary.trend.items())


def review_queue(report: Report) -> list[tuple[ChangeResult, Review]]:
    queue = [(c, review) for c in report.changes if c.summary for review in c.summary.queue]
    return sorted(queue, key=lambda item: item[1].order)


def place(report: Report, change: ChangeResult, path: str) -> str:
    """A path, under its repository's name if an audit covers several."""
    several = report.command == "audit" and len(report.changes) > 1
    return f"{change.repository}/{path}" if several else path
