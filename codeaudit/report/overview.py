"""The figures of a whole report, joined over its trees or commits."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from codeaudit.core.findings import (
    Arrival,
    Finding,
    Group,
    Status,
)
from codeaudit.core.results import (
    ChangeResult,
    Report,
    Scope,
    by_month,
)
from codeaudit.core.shares import Estimate, Lines, Review, total, total_by
from codeaudit.plumbing.sequences import group_by


class Overview(NamedTuple):
    lines: Lines
    estimate: Estimate
    flagged: int
    """These lines are flagged by their code alone."""


class Placed(NamedTuple):
    """A finding that points at a file."""

    change: ChangeResult
    finding: Finding
    path: str
    fingerprint: str
    """It hashes the path and the code, never line numbers, and counts copies within a file."""


def placed_findings(report: Report) -> list[Placed]:
    """The strongest come first, since every service shows only so many."""
    import hashlib

    seen: Counter[str] = Counter()
    placed = []
    for change in report.changes:
        for finding in change.all_findings:
            if finding.path:
                name = f"{finding.path} {finding.fingerprint}".encode(errors="surrogateescape")
                seen[digest := hashlib.sha256(name).hexdigest()[:32]] += 1
                placed.append(Placed(change, finding, finding.path, f"{digest}:{seen[digest]}"))
    return sorted(placed, key=lambda own: -own.finding.score)


def overview(changes: Sequence[ChangeResult]) -> Overview:
    """The trees of one organisation may well err together, so their intervals add up in full."""
    trees = [(c.summary.lines, c.summary.estimate) for c in changes if c.summary]
    lines = total(lines for lines, _ in trees)
    weighted = [[share * its.scored for share in estimate] for its, estimate in trees]
    estimate = Estimate(*(lines.share(sum(column)) for column in zip(*weighted, strict=True)))
    flagged = sum(group.lines for change in changes for group in change.groups if group.flagged)
    return Overview(lines, estimate, flagged)


def trend(report: Report) -> dict[str, Lines]:
    if report.scope is Scope.COMMITS:
        return by_month(report.changes)
    return total_by(m for c in report.changes if c.summary for m in c.summary.trend.items())


def before_ai(changes: Sequence[ChangeResult]) -> int:
    return sum(change.summary.before_ai for change in changes if change.summary)


def months(changes: Sequence[ChangeResult]) -> dict[str, Lines]:
    return total_by(row for c in changes if c.summary for row in c.summary.months.items())


def arrivals(changes: Sequence[ChangeResult]) -> dict[Arrival, Lines]:
    found = total_by(row for c in changes if c.summary for row in c.summary.arrivals.items())
    return {arrival: found[arrival] for arrival in Arrival if arrival in found}


class AgentTotal(NamedTuple):
    agent: str
    lines: int
    models: dict[str | None, int]
    months: dict[str, int]
    """Lines without a history are in no month."""


def agents(changes: Sequence[ChangeResult]) -> list[AgentTotal]:
    """The agent with the most lines comes first, and so does its model."""
    shares = (share for change in changes if change.summary for share in change.summary.agents)
    totals = []
    for agent, its in group_by(shares, lambda share: share.agent).items():
        models: Counter[str | None] = Counter()
        by_month: Counter[str] = Counter()
        for share in its:
            models[share.model] += share.lines
            by_month[share.month] += share.lines
        dated = {month: by_month[month] for month in sorted(by_month) if month}
        totals.append(AgentTotal(agent, models.total(), dict(models.most_common()), dated))
    return sorted(totals, key=lambda own: (-own.lines, own.agent))


def finding_origins(groups: Iterable[Group]) -> list[str]:
    """Name the date and the commit of each finding among these groups, the newest first."""
    origins = (group.origin for group in groups if group.status is Status.UNDECLARED)
    return sorted({f"{own.date} {own.commit[:12]}" for own in origins if own}, reverse=True)


def review_queue(report: Report) -> list[tuple[ChangeResult, Review]]:
    queue = [(c, review) for c in report.changes if c.summary for review in c.summary.queue]
    return sorted(queue, key=lambda item: item[1].order)


def place(report: Report, change: ChangeResult, path: str) -> str:
    """Put a path under its repository's name if the report covers several."""
    several = report.scope is Scope.TREES and len(report.changes) > 1
    return f"{change.repository}/{path}" if several else path
