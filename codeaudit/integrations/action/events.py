"""Judge the change that an event stands for, or on a schedule the whole tree."""

from pathlib import Path

from msgspec.structs import replace

from codeaudit.audit.fleet import AuditOptions, run_audit
from codeaudit.config.schema import Request
from codeaudit.config.setup import target_setup
from codeaudit.core.errors import CodeauditError
from codeaudit.core.results import Report
from codeaudit.engine.curvature import add_curvature
from codeaudit.engine.scan import scan_change
from codeaudit.git.remote import Remote, open_remote
from codeaudit.git.repository import GitError, Repository
from codeaudit.git.revisions import Span, commit_spans, resolve, span_commits
from codeaudit.integrations.action import pulls
from codeaudit.integrations.action.api import ApiError
from codeaudit.integrations.action.contributors import find_contributor
from codeaudit.integrations.action.inputs import Run
from codeaudit.integrations.action.labels import has_label, overrule
from codeaudit.plumbing.json_values import dig, items
from codeaudit.provenance.fixups import is_fixup
from codeaudit.provenance.notes import FORK_NOTES_REF, NOTES_REF

Target = str | None


def event_span(run: Run, remote: Remote) -> tuple[Span, Target]:
    if run.is_pull_request:
        return _pull_request(run, remote)
    if run.event_name == "merge_group":
        base, head = (remote.commit(run.fact("merge_group", s)) for s in ("base_sha", "head_sha"))
        return remote.span(head, [base], "the merge group"), base
    if run.event_name == "push":
        return _push(run, remote)
    raise CodeauditError(f"the event '{run.event_name}' names no change to scan")


def _pull_request(run: Run, remote: Remote) -> tuple[Span, Target]:
    head = remote.commit(run.fact("pull_request", "head", "sha"))
    (checked_out,) = commit_spans(remote.repository, [resolve(remote.repository, "HEAD")])
    branch = run.fact("pull_request", "base", "ref")
    # The payload's base can be stale; the first parent of GitHub's trial merge is not.
    is_trial_merge = checked_out.bases[1:] == (head,)
    base = remote.commit(checked_out.bases[0]) if is_trial_merge else remote.branch(branch)
    if not base:
        raise CodeauditError(f"the base branch '{branch}' is gone from the remote")
    return remote.span(head, [base], f"the pull request against {branch}"), base


def _push(run: Run, remote: Remote) -> tuple[Span, Target]:
    ref, default = run.fact("ref"), run.fact("repository", "default_branch")
    if run.event.get("deleted"):
        head = resolve(remote.repository, "HEAD")
        return Span((head,), head, f"the deletion of {ref}"), head
    head, before = remote.commit(run.fact("after")), run.fact("before")
    old = remote.commit_if_kept(before) if before.strip("0") else None
    if ref == f"refs/heads/{default}":
        # Here the default branch already holds the push, so it can serve as no base.
        target = old or (_before_listed(run, remote) if before.strip("0") else None)
    else:
        target = remote.branch(default)
    known = list(dict.fromkeys(filter(None, (old, target))))
    return remote.span(head, known, f"the push to {ref}"), target


def _before_listed(run: Run, remote: Remote) -> Target:
    """The parent of the oldest commit that the payload lists, or else of its head."""
    listed = (str(dig(commit, "id")) for commit in items(run.event, "commits"))
    (oldest,) = commit_spans(remote.repository, [remote.commit(next(listed, run.fact("after")))])
    return remote.commit(oldest.bases[0]) if oldest.bases else None


def scan_event(run: Run, request: Request) -> Report:
    remote = open_remote(Path(), run.server_url, run.repository, run.token)
    if run.event_name in ("schedule", "workflow_dispatch"):
        return _audit(run, remote, request)
    span, target = event_span(run, remote)
    remote.fetch_ref(NOTES_REF)
    notices = []
    try:
        pull = pulls.find_pull(run)
    except ApiError as error:
        pull = None
        notices.append(f"The pull request's labels and text could not be read: {error}.")
    notices += _fetch_fork_notes(run, remote, pull)
    declared, overruled = tuple(pulls.declarations(run, pull)), overrule(run, pull)
    if not overruled and has_label(pull, run.overrule_label):
        notices.append(
            f"The label {run.overrule_label} counts only if a person set it after the last push: "
            "set it again to overrule."
        )

    request = replace(
        request,
        declared=declared,
        overruled=overruled,
        description=pulls.description(pull),
        contributor=find_contributor(run, pull),
        awaits_pull_request=run.event_name == "push",
        how_to_overrule="tell a maintainer",
    )
    if pull and run.overrule_label:
        how = f"a maintainer can overrule this with the label {run.overrule_label}"
        request = replace(request, how_to_overrule=how)
    if pull and run.declare_checkbox:
        how = f"put '- [x] {run.declare_checkbox}' in the pull request's text"
        request = replace(request, how_to_declare=how)
    # It is opened anew, as fetching may have ended its shallowness.
    repository = Repository()
    setup = target_setup(repository, request, target, [span.head])
    report = scan_change(repository, span, setup)
    if _needs_history(repository, span, report) and remote.look_back(replace(span, onto=target)):
        report = scan_change(Repository(), span, setup)
    if report.violations and (original := _before_merging(run, remote, span, pull)):
        report = scan_change(Repository(), original, setup)
    return add_curvature(report.with_notices(*notices), setup.settings)


def _needs_history(repository: Repository, span: Span, report: Report) -> bool:
    """An earlier commit may have held the code of a finding, or may declare its own fixup."""
    commits = commit_spans(repository, span_commits(repository, span))
    return bool(report.changes[0].findings) or any(is_fixup(own.subject) for own in commits)


def _fetch_fork_notes(run: Run, remote: Remote, pull: object) -> list[str]:
    """git-ai pushes its notes to the repository that has the branch."""
    url = dig(pull, "head", "repo", "clone_url")
    is_fork = url and dig(pull, "head", "repo", "full_name") != run.repository
    try:
        remote.copy_ref(str(url) if is_fork else None, NOTES_REF, FORK_NOTES_REF)
    except GitError as error:
        return [f"The fork's git-ai notes could not be fetched: {error}."]
    return []


def _before_merging(run: Run, remote: Remote, merged: Span, pull: object) -> Span | None:
    """A merge that squashes or rebases makes new commits, without the notes of the old ones."""
    head = None if run.is_pull_request else dig(pull, "head", "sha")
    if not head or head == merged.head or not (commit := remote.commit_if_kept(str(head))):
        return None
    original = remote.span(commit, merged.bases, f"the pull request behind {merged.description}")
    return original if remote.change_same_lines(original, merged) else None


def _audit(run: Run, remote: Remote, request: Request) -> Report:
    head = resolve(remote.repository, "HEAD")
    # Any commit may have declared a line that is still there.
    remote.fetch_all_before(head)
    remote.fetch_ref(NOTES_REF)
    options = AuditOptions(head, Path(run.baseline) if run.baseline else None)
    return run_audit(["."], request, options)
