"""The tables of an audit or a history, as plain cells for the terminal and for Markdown."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from codeaudit.core.findings import (
    Status,
)
from codeaudit.core.results import (
    ChangeResult,
    Report,
)
from codeaudit.core.shares import Lines
from codeaudit.plumbing.phrases import line_ranges, percent, some
from codeaudit.report.curvature import COLUMNS, curvature_rows
from codeaudit.report.overview import place, review_queue, trend

_ROWS = 12
_MONTHS = 24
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
    months = trend(report)
    found = [*_audit(report), _lines("Added in", dict(list(months.items())[-_MONTHS:]), months)]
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
    queue = review_queue(report)
    rows: list[tuple[str, ...]] = [
        (
            place(report, change, review.path),
            ", ".join((*review.topics, *["test"] * review.is_test)),
            _finding_lines(change, review.path),
        )
        for change, review in queue[:_ROWS]
    ]
    yield Table(("Review first", "Touches", "Lines"), rows, len(queue) - len(rows), False)


def _first_fork(directories: dict[str, Lines]) -> dict[str, Lines]:
    """The highest level with several directories: a lone `src` says little."""
    levels: dict[int, dict[str, Lines]] = {}
    for name, lines in directories.items():
        if lines.scored:
            levels.setdefault(name.count("/"), {})[name] = lines
    return next((levels[n] for n in sorted(levels) if len(levels[n]) > 1), levels.get(0, {}))


def _finding_lines(change: ChangeResult, path: str) -> str:
    runs: list[tuple[int, int]] = []
    continues = False
    for group in change.groups:
        is_finding = group.path == path and group.status is Status.UNDECLARED
        if is_finding:
            runs.append((runs.pop()[0] if continues else group.start_line, group.end_line))
        continues = is_finding
    return some(line_ranges([run]) for run in runs)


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
