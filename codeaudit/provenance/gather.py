"""Join what messages, notes and traces say about each commit."""

from collections.abc import Sequence
from itertools import chain

from msgspec.structs import replace

from codeaudit.git.repository import Repository
from codeaudit.git.revisions import Span, commit_spans, find_commit, span_commits, with_parents
from codeaudit.provenance.commits import read_statements
from codeaudit.provenance.fixups import with_fixups
from codeaudit.provenance.notes import NOTES_REF, read_notes
from codeaudit.provenance.signatures import Signatures
from codeaudit.provenance.statement import Statement, Statements, Work
from codeaudit.provenance.traces import read_traces


def gather(
    repository: Repository,
    commits: Sequence[str],
    signatures: Signatures,
    notes: str = NOTES_REF,
    uncommitted: tuple[Span, Statement] | None = None,
) -> Statements:
    """Return a statement for each commit, and under None for the uncommitted step."""
    statements: dict[str | None, Statement] = {}
    read, spans = (
        read_statements(repository, commits, signatures),
        commit_spans(repository, commits),
    )
    statements.update((s.commit, replace(read[str(s.commit)], date=s.date)) for s in spans)
    steps = with_parents(repository, spans)
    if uncommitted:
        steps.append(uncommitted[0])
        statements[None] = uncommitted[1]
    extras: dict[str | None, list[Statement]] = {}
    for commit, extra in chain(
        read_notes(repository, commits, signatures, notes),
        read_traces(repository, steps, signatures),
    ):
        extras.setdefault(commit, []).append(extra)
    for commit in extras.keys() & statements.keys():
        statements[commit] = replace(
            statements[commit],
            claims=tuple(claim for extra in extras[commit] for claim in extra.claims),
            problems=tuple(problem for extra in extras[commit] for problem in extra.problems),
        )
    return with_fixups(repository, statements, signatures)


def gather_span(
    repository: Repository,
    span: Span,
    signatures: Signatures,
    notes: str = NOTES_REF,
    pending: Statement | None = None,
) -> Work:
    """`pending` is what the commit in the making will say."""
    commits, uncommitted = span_commits(repository, span), None
    if not span.commit:
        head = find_commit(repository, "HEAD")
        step = replace(span, bases=(head,)) if head and commits else span
        uncommitted = step, pending or Statement()
    return Work(span, gather(repository, commits, signatures, notes, uncommitted))
