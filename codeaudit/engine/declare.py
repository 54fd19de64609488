"""Declare commits that are already made, with one more commit that names them."""

from collections.abc import Sequence

from codeaudit.config.schema import Request, Settings
from codeaudit.config.setup import checkout, own_settings
from codeaudit.core.errors import CodeauditError
from codeaudit.core.results import Form
from codeaudit.engine.remedies import patterns
from codeaudit.git.defaults import clone_defaults
from codeaudit.git.pending import commit_nothing, is_replaying
from codeaudit.git.repository import Repository
from codeaudit.git.revisions import (
    Span,
    commit_spans,
    independent,
    is_ancestor,
    list_commits,
    resolve,
    span_commits,
)
from codeaudit.plumbing.phrases import count
from codeaudit.plumbing.sequences import unique
from codeaudit.provenance.commits import read_statements
from codeaudit.provenance.later import names_commits, naming_lines
from codeaudit.provenance.signatures import Signatures


def declare_commits(
    repository: Repository, revisions: Sequence[str], agent: str, subject: str, sign_off: bool
) -> tuple[str, list[Span]]:
    """Return the trailer, and the commits that lacked it until now, oldest first."""
    if not repository.has_work_tree or is_replaying(repository):
        raise CodeauditError("declare needs a work tree with no merge or rebase under way")
    settings = own_settings(checkout(repository), Request())
    trailer, head = _trailer(settings, agent), resolve(repository, "HEAD")
    commits = _named_commits(repository, revisions, head)
    # The commits that follow may have declared some already.
    later = span_commits(repository, Span((commits[0],), head, ""))
    said = read_statements(repository, unique([*commits, *later]), Signatures(settings.signatures))
    commits = [
        commit
        for commit in commits
        if not names_commits(said[commit])
        and trailer not in (found.text for found in said[commit].declarations)
    ]
    if commits:
        subject = subject or f"Declare the use of AI in {count(len(commits), 'earlier commit')}"
        lines = [subject, "", trailer, *naming_lines(repository, commits)]
        commit_nothing(repository, "\n".join(lines) + "\n", sign_off)
    return trailer, commit_spans(repository, commits)


def _trailer(settings: Settings, agent: str) -> str:
    policy = settings.policy
    if not policy.accepts(Form.TRAILER):
        instead = "say it in the pull request's description"
        if not policy.accepts(Form.DESCRIPTION):
            instead = f"it asks for {' or '.join(policy.disclose_with) or 'another form'}"
        raise CodeauditError(f"this project's policy takes no AI trailer: {instead}")
    if not (trailer := policy.trailer_for(agent, Signatures(settings.signatures))):
        raise CodeauditError(f"'{agent}' would be read as a denial or a placeholder: name the tool")
    if not policy.fits(trailer):
        raise CodeauditError(f"'{trailer}' does not match the policy's {patterns(policy)}")
    return trailer


def _named_commits(repository: Repository, revisions: Sequence[str], head: str) -> list[str]:
    commits: list[str] = []
    for revision in revisions:
        if ".." in revision:
            commits += list_commits(repository, revision)[::-1]
        else:
            commits.append(resolve(repository, revision))
    if not revisions:
        defaults = clone_defaults(repository)
        tips = tuple(branch.commit for branch in (*defaults.candidates, *defaults.upstream))
        commits = span_commits(repository, Span(tips, head, ""))[::-1] if tips else []
    if not commits:
        where = " ".join(revisions) or "this branch, beyond the default branch"
        raise CodeauditError(f"there are no commits in {where}: name the commits, as in HEAD~2..")
    for commit in independent(repository, commits):
        if not is_ancestor(repository, commit, head):
            raise CodeauditError(f"{commit[:12]} is not on this branch: check out one that has it")
    return unique(commits)
