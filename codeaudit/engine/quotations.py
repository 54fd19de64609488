"""What a result quotes from its repository, and how it does without under `--no-source`.

Quotations go before the rules see them, so no finding's message and no format can hold one.
"""

from collections.abc import Callable, Iterable, Sequence

from msgspec.structs import replace

from codeaudit.config.schema import Request
from codeaudit.core.changes import to_lines, to_ranges
from codeaudit.core.findings import Group, Status
from codeaudit.core.results import ChangeResult, Commit, Declaration, Extract, Form
from codeaudit.engine.ignores import IgnoreComment
from codeaudit.git.revisions import Span
from codeaudit.plumbing.text import split_lines

_CONTEXT_LINES = 3
_PROSE = (Form.FOOTER, Form.DESCRIPTION)


def unquoted_group(group: Group) -> Group:
    if not group.evidence:
        return group
    return replace(group, evidence=replace(group.evidence, excerpt=(), reasons=()))


def unquoted_comment(comment: IgnoreComment) -> IgnoreComment:
    return replace(comment, reason="(its reason is left out)") if comment.has_reason else comment


def unquoted_result(result: ChangeResult) -> ChangeResult:
    """A sentence that declares may say anything besides. Trailers stay, as a policy reads them."""

    def unquoted(declarations: Iterable[Declaration]) -> list[Declaration]:
        return [replace(own, text="…") if own.form in _PROSE else own for own in declarations]

    declarations, weak_signals = unquoted(result.declarations), unquoted(result.weak_signals)
    return replace(result, declarations=declarations, weak_signals=weak_signals)


def subject_of(span: Span, request: Request) -> str:
    """A commit's subject may name or quote its code."""
    return "" if request.no_source else span.subject


def commits_of(spans: Iterable[Span], request: Request) -> list[Commit]:
    """List those of the spans that are single commits."""
    return [Commit(s.commit, subject_of(s, request), s.date) for s in spans if s.commit and s.date]


def extracts(groups: Sequence[Group], read: Callable[[], str]) -> list[Extract]:
    """Return all lines of one file's findings, with a few lines around them."""
    shown = (g for g in groups if g.status in (Status.UNDECLARED, Status.IGNORED))
    if not (ranges := [span for group in shown for span in group.ranges]):
        return []
    lines = split_lines(read())
    widened = (
        (max(first - _CONTEXT_LINES, 1), min(last + _CONTEXT_LINES, len(lines)))
        for first, last in ranges
    )
    joined = to_ranges(sorted(set(to_lines(widened))))
    return [Extract(first, "\n".join(lines[first - 1 : last])) for first, last in joined]
