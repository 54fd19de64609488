"""What a report must say about itself before it can be handed to someone else."""

import os
from collections.abc import Iterator
from datetime import UTC, datetime

from codeaudit import __version__
from codeaudit.core.errors import CodeauditError
from codeaudit.core.findings import NO_PROOF
from codeaudit.core.results import ChangeResult, Report, Scope
from codeaudit.plumbing.phrases import count, false_alarms, percent, sentences, some
from codeaudit.plumbing.sequences import group_by
from codeaudit.report.overview import overview

_KINDS = (
    "Declared lines come from a commit, note or trace that names an AI. Inferred lines resemble "
    "the code of AI agents, and nothing declares them. No signal does not mean that a person "
    "wrote them. Blank lines are not counted."
)
_UNITS = {
    Scope.CHANGE: "The lines that the change adds are judged together.",
    Scope.COMMITS: "Each commit is judged by itself, on the lines that it adds.",
}


def today() -> str:
    """Return the date in UTC, which SOURCE_DATE_EPOCH fixes as it does for reproducible builds."""
    fixed = os.environ.get("SOURCE_DATE_EPOCH")
    try:
        moment = datetime.fromtimestamp(int(fixed), UTC) if fixed else datetime.now(UTC)
    except (ValueError, OverflowError, OSError) as error:
        raise CodeauditError(f"SOURCE_DATE_EPOCH is {fixed!r}, not a time in seconds") from error
    return moment.date().isoformat()


def facts(report: Report) -> dict[str, list[str]]:
    """Return the paragraphs under each title."""
    found = {
        "Date": [f"{today()} (UTC)"],
        "Audited" if report.scope is Scope.TREES else "Scanned": _covered(report),
        "Tool": [f"codeaudit {__version__}, with the model {report.model}"],
        "Settings": list(_settings(report)),
        "Method": list(_method(report)),
    }
    return {title: paragraphs for title, paragraphs in found.items() if paragraphs}


def _covered(report: Report) -> list[str]:
    if report.scope is Scope.TREES:
        return [f"{tree.repository}: {revision(tree)}" for tree in report.changes]
    if report.scope is Scope.CHANGE:
        return [f"{own.repository}: {_range(own)}" for own in report.changes]
    if len(report.changes) < 2:
        return [f"{own.repository}: {revision(own)}" for own in report.changes]
    newest, oldest = report.changes[0], report.changes[-1]
    commits = count(len(report.changes), "commit")
    return [f"{newest.repository}: {commits}, listed from {newest.commit} to {oldest.commit}"]


def revision(change: ChangeResult) -> str:
    if change.commit:
        return f"commit {change.commit}"
    if change.error:
        return "could not be read"
    return "a directory without history" if change.summary else "work that is in no single commit"


def _range(change: ChangeResult) -> str:
    if change.commit and change.description == f"commit {change.commit[:12]}":
        return revision(change)
    return f"{change.description}, up to {revision(change)}"


def _settings(report: Report) -> Iterator[str]:
    """Trees may each have their own."""
    alike = group_by((c for c in report.changes if c.settings), lambda change: change.settings)
    for settings, changes in alike.items():
        names = some(change.repository for change in changes)
        yield f"{names}: " * (len(alike) > 1) + "; ".join((*settings, *report.options))


def _method(report: Report) -> Iterator[str]:
    rates = report.rates
    yield sentences(_KINDS, *_unit(report))
    yield sentences(
        f"On owners that it never saw, the model finds {'at most ' * rates.bar_raised}"
        f"{percent(rates.recall)} of AI-written {rates.unit}; {false_alarms(rates)}.",
        _correction(report),
        NO_PROOF,
    )


def _unit(report: Report) -> Iterator[str]:
    if report.scope is not Scope.TREES:
        yield _UNITS[report.scope]
        return
    if any(group.origin for change in report.changes for group in change.groups):
        yield (
            "Each line is traced to the commit that first wrote it, and judged with the other "
            "lines of that commit. One that is older than coding assistants is never inferred."
        )
    if untraced := sum(own.summary.without_history for own in report.changes if own.summary):
        yield f"Without history, {count(untraced, 'line')} had to be judged group by group."


def _correction(report: Report) -> str:
    lines, _, flagged = overview(report.changes)
    if not lines.scored:
        return ""
    return (
        f"Here it flags {percent(lines.share(flagged))}, declared or not. The estimate takes "
        "declared lines as they are, and corrects the rest for both rates."
    )
