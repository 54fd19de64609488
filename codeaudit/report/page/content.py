"""All the data that the page's scripts read. Its text is printable, except for source."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from codeaudit.core.findings import Group, Status
from codeaudit.core.results import ChangeResult, Extract, Report, Scope, Verdict
from codeaudit.core.shares import Lines, Review
from codeaudit.plumbing.phrases import percent, strength
from codeaudit.report import wording
from codeaudit.report.handover import revision
from codeaudit.report.overview import overview, review_queue
from codeaudit.report.page import files
from codeaudit.report.page.tallies import tallies
from codeaudit.report.wording import printable

# A long history shows the findings of its newest commits whole, up to this much source.
_EXTRACT_CHARACTERS = 12_000_000

Queue = Mapping[tuple[int, str], tuple[int, Review]]
"""It gives the rank and the review of a file, by the identity of its change and its path."""


class Entry(Struct, frozen=True):
    """A file's place in the review queue."""

    rank: int
    topics: list[str]
    lines: int
    mark: int
    """The queue quotes and opens this one of the file's marks."""


class File(Struct, frozen=True, omit_defaults=True, rename="camel"):
    path: str
    language: str
    lines: Lines
    owners: list[str] = []
    skipped: str | None = None
    review: Entry | None = None
    marks: list[files.Mark] = []
    code: Sequence[Extract] = []
    is_whole: bool = False
    origins: list[tuple[int, int, int | None]] = []


def page_content(report: Report) -> dict[str, Any]:
    origins, queue, room = files.Origins(), _queue(report), _EXTRACT_CHARACTERS
    changes = []
    for change in report.changes:
        room -= sum(len(own.text) for extracts in change.extracts.values() for own in extracts)
        shown = _files(change, queue, origins, change.extracts if room >= 0 else {})
        changes.append(_change(report, change) | {"files": list(shown)})
    return {
        "scope": report.scope.value,
        "subject": printable(_subject(report)),
        "identity": printable(_identity(report)),
        "headline": printable(wording.headline(report)),
        "estimate": _estimate(report.changes),
        "changes": changes,
        "commits": [commit for own in report.changes for commit in _commits(report, own)],
        "origins": [
            [own.date, own.commit[:12], printable(own.agent or ""), printable(own.model or "")]
            for own in origins
        ],
    }


def _subject(report: Report) -> str:
    if not report.changes or (report.scope is Scope.TREES and len(report.changes) > 1):
        return wording.subject(report)
    return report.changes[0].repository


def _identity(report: Report) -> str:
    if report.scope is not Scope.TREES:
        return wording.subject(report)
    return revision(report.changes[0]) if len(report.changes) == 1 else "each at its own commit"


def _key(report: Report, change: ChangeResult) -> str:
    """The address names a change by this."""
    if report.scope is Scope.COMMITS:
        return (change.commit or "")[:12]
    return printable(change.repository if report.scope is Scope.TREES else change.description)


def _change(report: Report, change: ChangeResult) -> dict[str, Any]:
    scope = Scope.TREES if report.scope is Scope.TREES else Scope.CHANGE
    alone = replace(report, scope=scope, changes=[change])
    title, identity = change.repository, _identity(alone)
    if report.scope is Scope.COMMITS:
        dates = (commit.date for commit in change.commits)
        title = change.subject or change.description
        identity = " · ".join((change.repository, revision(change), *dates))
    return {
        "key": _key(report, change),
        "commit": change.commit,
        "title": printable(title),
        "identity": printable(identity),
        "headline": printable(wording.headline(alone)),
        "error": change.error and printable(change.error),
        "estimate": _estimate([change]),
        "strength": strength(change.rarity, change.tipped_by),
        "tallies": list(tallies(change)),
        "added": list(change.summary.trend.items()) if change.summary else [],
    }


def _estimate(changes: Sequence[ChangeResult]) -> dict[str, Any] | None:
    lines, (share, low, high), _ = overview(changes)
    if not lines.scored:
        return None
    return {
        "value": share,
        "share": percent(share),
        "interval": f"{percent(low)} to {percent(high)}",
    }


def _commits(report: Report, change: ChangeResult) -> Iterator[dict[str, Any]]:
    for commit, verdict in zip(change.commits, _verdicts(change), strict=True):
        yield {
            "commit": commit.id[:12],
            "subject": printable(commit.subject),
            "date": commit.date,
            "verdict": verdict or "none",
            "change": _key(report, change),
        }


def _verdicts(change: ChangeResult) -> list[str | None]:
    """Give each commit one. A verdict on several together must not be laid on any one of them."""
    commits, verdict = [commit.id for commit in change.commits], change.verdict
    if commits == [change.commit] or verdict not in (Verdict.LIKELY_AI, Verdict.DECLARED):
        return [verdict] * len(commits)
    # A declaration from outside git names no commit, and covers them all.
    known: dict[str | None, str] = {own.commit: Verdict.DECLARED for own in change.declarations}
    flagged = (group.origin for group in change.groups if group.status is Status.UNDECLARED)
    known |= {origin.commit: "findings" for origin in flagged if origin}
    return [known.get(commit) or known.get(None) or "together" for commit in commits]


def _queue(report: Report) -> Queue:
    """A change has no queue of its own, so its files are ordered by their strongest finding."""
    reviews = review_queue(report)
    if report.scope is not Scope.TREES:
        found = [
            (max(group.score for group in own), change, path, sum(group.lines for group in own))
            for change in report.changes
            for path, groups in change.groups_by_path.items()
            if (own := [group for group in groups if group.status is Status.UNDECLARED])
        ]
        found.sort(key=lambda own: -own[0])
        reviews = [(change, Review(path, (), False, lines, 0)) for _, change, path, lines in found]
    return {(id(c), review.path): (rank, review) for rank, (c, review) in enumerate(reviews)}


def _files(
    change: ChangeResult,
    queue: Queue,
    origins: files.Origins,
    extracts: Mapping[str, Sequence[Extract]],
) -> Iterator[File]:
    by_path, skipped = change.groups_by_path, {file.path: file.reason for file in change.skipped}
    for path, file in change.files.items():
        groups, queued = by_path.get(path, []), queue.get((id(change), path))
        marks = list(files.flagged_marks(groups, origins))
        if change.summary:
            marks += files.declared_marks(groups, origins)
        whole = files.whole_source(change, path)
        yield File(
            printable(path),
            file.language or "other",
            file.lines,
            owners=list(map(printable, file.owners)),
            skipped=skipped.get(path),
            review=queued and _entry(*queued, groups, marks),
            marks=marks,
            code=whole or extracts.get(path) or files.first_lines(groups),
            is_whole=bool(whole),
            origins=files.origin_ranges(groups, origins) if whole else [],
        )


def _entry(rank: int, review: Review, groups: Sequence[Group], marks: list[files.Mark]) -> Entry:
    """Start with the strongest finding, or else with the declared lines."""
    scores = [g.score for g in files.flagged_groups(groups) if g.status is Status.UNDECLARED]
    declared = (at for at, mark in enumerate(marks) if mark.status is Status.DECLARED)
    topics = [*map(printable, review.topics), *["test"] * review.is_test]
    start = scores.index(max(scores)) if scores else next(declared, 0)
    return Entry(rank, topics, review.lines + review.declared, start)
