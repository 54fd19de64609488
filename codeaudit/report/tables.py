"""The tables of an audit or a history, as plain cells for the terminal and for Markdown."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

from codeaudit.core.findings import (
    Group,
    Status,
)
from codeaudit.core.results import (
    Report,
)
from codeaudit.core.shares import Lines, total
from codeaudit.plumbing.phrases import line_ranges, percent, some
from codeaudit.plumbing.sequences import group_by
from codeaudit.report.curvature import COLUMNS, curvature_rows
from codeaudit.report.overview import arrivals, finding_origins, months, place, review_queue, trend
from codeaudit.report.wording import ARRIVALS

_ROWS = 12
_MONTHS = 24
_YEARS = 5
_CURVATURES = 50
_KINDS = {
    "declared": "Declared",
    "inferred": "Inferred",
    "ignored": "Set aside",
    "no_signal": "No signal",
    "not_scored": "Not scored",
}


class Table(NamedTuple):
    header: tuple[str, ...]
    rows: list[tuple[str, ...]]
    left_out: int
    is_numeric: bool = True


def tables(report: Report) -> list[Table]:
    added = trend(report)
    found = [*_audit(report), _lines("Added in", dict(list(added.items())[-_MONTHS:]), added)]
    return [table for table in found if table.rows] + curvature_tables(report)


def curvature_tables(report: Report) -> list[Table]:
    rows = curvature_rows(report)
    return [Table(COLUMNS, rows[:_CURVATURES], len(rows[_CURVATURES:]))] if rows else []


def _audit(report: Report) -> Iterator[Table]:
    trees = {change.repository: change.summary for change in report.changes if change.summary}
    if len(report.changes) > 1:
        yield _most_ai("Repository", {name: tree.lines for name, tree in trees.items()})
    elif trees:
        (tree,) = trees.values()
        yield _most_ai("Language", tree.languages)
        yield _most_ai("Directory", _first_fork(tree.directories))
        # By name: owners may be people, and people are not ranked.
        owners = tree.owners
        yield _lines("Owner", dict(list(owners.items())[:_ROWS]), owners)
    yield _lines("Written in", periods := _periods(months(report.changes)), periods)
    yield _agents(report)
    yield _arrivals(report)
    yield _agent_files(report)
    yield _queue(report)


def _periods(by_month: dict[str, Lines]) -> dict[str, Lines]:
    """The last year is divided into months. A few years come before it, and the rest is one row."""
    names = list(by_month)
    latest = [month for month in names if month[:4] == names[-1][:4]]
    first_year = int(names[-1][:4]) - _YEARS if names else 0

    def period(month: str) -> str:
        if month in latest:
            return month
        if int(month[:4]) < first_year:
            return f"before {first_year}"
        return month[:4]

    grouped = group_by(names, period)
    return {name: total(by_month[month] for month in its) for name, its in grouped.items()}


def _agents(report: Report) -> Table:
    shares = (share for c in report.changes if c.summary for share in c.summary.agents)
    grouped = group_by(shares, lambda share: (share.agent, share.model))
    rows: list[tuple[str, ...]] = []
    for (agent, model), its in sorted(grouped.items(), key=lambda p: -sum(s.lines for s in p[1])):
        dated = [share.month for share in its if share.month] or ["-"]
        name = f"{agent} ({model})" if model else agent
        rows.append((name, f"{sum(share.lines for share in its):,}", min(dated), max(dated)))
    return Table(("Declared by", "Lines", "From", "To"), rows[:_ROWS], len(rows[_ROWS:]))


def _arrivals(report: Report) -> Table:
    rows: list[tuple[str, ...]] = [
        (ARRIVALS[arrival], f"{lines.declared:,}", f"{lines.inferred:,}")
        for arrival, lines in arrivals(report.changes).items()
        if lines.declared or lines.inferred
    ]
    return Table(("AI code arrived", "Declared", "Inferred"), rows, 0)


def _agent_files(report: Report) -> Table:
    rows: list[tuple[str, ...]] = [
        (place(report, change, file.path), file.agent or "several", file.date or "-")
        for change in report.changes
        if change.summary
        for file in change.summary.agent_files
    ]
    header = ("Agents' files (they declare nothing)", "Read by", "Since")
    return Table(header, rows[:_ROWS], len(rows[_ROWS:]))


def _queue(report: Report) -> Table:
    queue, rows = review_queue(report), []
    for change, review in queue[:_ROWS]:
        groups = [group for group in change.groups if group.path == review.path]
        row: tuple[str, ...] = (
            place(report, change, review.path),
            ", ".join((*review.topics, *["test"] * review.is_test)),
            _runs(groups, Status.UNDECLARED),
            some(finding_origins(groups)),
            _runs(groups, Status.DECLARED),
        )
        rows.append(row)
    header = ("Review first", "Touches", "Findings at", "Written", "Declared at")
    return Table(header, rows, len(queue) - len(rows), False)


def _first_fork(directories: dict[str, Lines]) -> dict[str, Lines]:
    """The highest level with several directories: a lone `src` says little."""
    levels: dict[int, dict[str, Lines]] = {}
    for name, lines in directories.items():
        if lines.scored:
            levels.setdefault(name.count("/"), {})[name] = lines
    return next((levels[n] for n in sorted(levels) if len(levels[n]) > 1), levels.get(0, {}))


def _runs(groups: list[Group], status: Status) -> str:
    """Join the ranges with this status that no other scored line parts."""
    spans = sorted((span, group.status is status) for group in groups for span in group.ranges)
    runs = (list(run) for is_chosen, run in groupby(spans, lambda pair: pair[1]) if is_chosen)
    return some(line_ranges([(run[0][0][0], run[-1][0][1])]) for run in runs)


def _most_ai(title: str, parts: dict[str, Lines]) -> Table:
    ranked = sorted(parts.items(), key=lambda p: (-p[1].declared - p[1].inferred, -p[1].scored))
    return _lines(title, dict(ranked[:_ROWS]), parts)


def _lines(title: str, shown: Mapping[str, Lines], everything: Mapping[str, Lines]) -> Table:
    kinds = [k for k in _KINDS if k != "ignored" or any(its.ignored for its in shown.values())]
    rows: list[tuple[str, ...]] = [
        (
            name,
            *(f"{getattr(its, kind):,}" for kind in kinds),
            percent(its.share(its.declared + its.inferred)) if its.scored else "-",
        )
        for name, its in shown.items()
    ]
    header = (title, *(_KINDS[kind] for kind in kinds), "AI found")
    return Table(header, rows, len(everything) - len(rows))
