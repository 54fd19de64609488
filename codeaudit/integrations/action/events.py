"""The change that each kind of event stands for, and whose rules it answers to."""

from codeaudit.core.errors import CodeauditError
from codeaudit.git.remote import Remote
from codeaudit.git.revisions import Span, commit_spans, resolve
from codeaudit.integrations.action.inputs import Run
from codeaudit.plumbing.json_values import dig, items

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
