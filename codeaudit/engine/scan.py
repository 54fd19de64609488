"""`scan` and `history`, from what the user typed to a report."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from codeaudit.config.schema import Request
from codeaudit.config.setup import Setup, checkout, choose_setup, own_setup
from codeaudit.core.results import Report
from codeaudit.diffs.sources import holds_source
from codeaudit.engine.calibrate import run_calibrated
from codeaudit.engine.curvature import add_curvature
from codeaudit.engine.quotations import commits_of
from codeaudit.engine.targets import choose_target
from codeaudit.git.defaults import clone_defaults
from codeaudit.git.entries import list_entries, select_paths
from codeaudit.git.repository import Repository
from codeaudit.git.revisions import (
    Span,
    branch_span,
    commit_spans,
    list_commits,
    parse_span,
    resolve,
    resolve_all,
    span_commits,
    staged_span,
)
from codeaudit.plumbing.progress import Progress, silent
from codeaudit.provenance.gather import gather_span
from codeaudit.provenance.statement import Statement


def scan(
    directory: Path | str = ".",
    revisions: str | None = None,
    *,
    staged: bool = False,
    paths: Sequence[str] = (),
    request: Request | None = None,
    progress: Progress = silent,
) -> Report:
    """Judge one change. Raise `CodeauditError` where the command would exit with 2."""
    repository, request = Repository(directory), request or Request()
    span = choose_span(repository, revisions, staged, request)
    setup = choose_setup(repository, request, span.target, [span.head])
    report = scan_change(repository, span, setup, paths)
    commits = commits_of(commit_spans(repository, span_commits(repository, span)), setup.request)
    report = replace(
        report,
        changes=[replace(change, commits=commits) for change in report.changes],
        options=[f"only {' '.join(paths)}"] if paths else [],
    )
    return add_curvature(report, setup.settings, progress)


def scan_history(revisions: str | Sequence[str], request: Request, progress: Progress) -> Report:
    """Judge the commits of a range, or those of a list, one by one. Only a range has a target."""
    repository, target = Repository(), None
    if isinstance(revisions, str):
        commits, (left, dots, _) = list_commits(repository, revisions), revisions.partition("..")
        target = resolve(repository, left or "HEAD") if dots else None
    else:
        commits = resolve_all(repository, revisions)
    if target or request.rules_from:
        setup = choose_setup(repository, request, target, ())
    else:
        setup = own_setup(checkout(repository), request)
    report = run_calibrated(repository, setup, lambda pipeline: pipeline.each(commits, progress))
    return add_curvature(report, setup.settings, progress)


def choose_span(
    repository: Repository, revisions: str | None, staged: bool, request: Request
) -> Span:
    if staged:
        return staged_span(repository)
    if revisions is not None:
        return parse_span(repository, revisions)
    if not repository.has_work_tree:
        return _last_commit(repository, "this repository is bare")
    defaults = clone_defaults(repository)
    target = choose_target(repository, defaults, request)
    tips = [branch.commit for branch in (target, *defaults.upstream) if branch]
    span = branch_span(repository, tips, target.label if target else "HEAD")
    # A stray log or report, such as the last scan's, is no work to judge.
    versions = (entry.new or entry.old for entry in list_entries(repository, [span])[0][0])
    has_code = holds_source(repository, filter(None, versions))
    if has_code or not span.bases or span_commits(repository, span):
        return span
    if not target:
        return _last_commit(repository, "no default branch was found: name a range for more")
    return _last_commit(repository, "there is no code beyond the default branch")


def _last_commit(repository: Repository, why: str) -> Span:
    span = parse_span(repository, "HEAD")
    return replace(span, description=f"the last {span.description}, as {why}", subject="")


def scan_change(
    repository: Repository,
    span: Span,
    setup: Setup,
    paths: Sequence[str] = (),
    pending: Statement | None = None,
) -> Report:
    """`pending` is what the commit in the making will say."""
    only = frozenset(select_paths(repository, span, paths)) if paths else None
    work = gather_span(repository, span, setup.signatures, pending=pending)
    return run_calibrated(repository, setup, lambda pipeline: pipeline.apart([work], only))
