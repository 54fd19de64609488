"""Judge one span as one change."""

from collections.abc import Sequence
from dataclasses import replace

from codeaudit.config.setup import Rules
from codeaudit.core.results import Report
from codeaudit.diffs.sources import reason_by_kind
from codeaudit.engine.pipeline import Judge, Part
from codeaudit.git.entries import list_entries, select_paths
from codeaudit.git.repository import Repository
from codeaudit.git.revisions import (
    Span,
    branch_span,
    default_branch,
    parse_span,
    span_commits,
    staged_span,
)
from codeaudit.provenance.gather import gather_span
from codeaudit.provenance.statement import Statement


def choose_span(repository: Repository, revisions: str | None, staged: bool = False) -> Span:
    if staged:
        return staged_span(repository)
    if revisions is not None:
        return parse_span(repository, revisions)
    if not repository.has_work_tree:
        return _last_commit(repository, "this repository is bare")
    span = branch_span(repository)
    # A stray log or report, such as the last scan's, is no work to judge.
    versions = (entry.new or entry.old for entry in list_entries(repository, [span])[0][0])
    has_code = any(version and not reason_by_kind(version) for version in versions)
    if has_code or not span.bases or span_commits(repository, span):
        return span
    if not default_branch(repository):
        return _last_commit(repository, "no default branch was found: name a range for more")
    return _last_commit(repository, "there is no code beyond the default branch")


def _last_commit(repository: Repository, why: str) -> Span:
    span = parse_span(repository, "HEAD")
    return replace(span, description=f"the last {span.description}, as {why}", subject="")


def scan_change(
    repository: Repository,
    span: Span,
    rules: Rules,
    paths: Sequence[str] = (),
    pending: Statement | None = None,
) -> Report:
    """`pending` is what the commit in the making will say."""
    only = frozenset(select_paths(repository, span, paths)) if paths else None
    judge = Judge(repository, rules, only)
    statements = gather_span(repository, span, rules.signatures, pending=pending)
    return judge.report("scan", [judge.together([Part(span, statements)])])
