"""prepare-commit-msg: add the policy's trailer when an agent runs the commit."""

import os
from collections.abc import Sequence
from pathlib import Path

from codeaudit.config.schema import Request
from codeaudit.config.setup import checkout, own_settings
from codeaudit.core.errors import CodeauditError
from codeaudit.core.results import Form
from codeaudit.engine.remedies import patterns
from codeaudit.git.pending import add_trailer, is_replaying, only_rewords
from codeaudit.git.repository import Repository
from codeaudit.git.revisions import pending_commit
from codeaudit.plumbing.text import decode
from codeaudit.provenance.commits import read_statement
from codeaudit.provenance.signatures import Signatures


def prepare_message(repository: Repository, arguments: Sequence[str], request: Request) -> str:
    """Return a sentence for whoever commits, which is empty if there is nothing to say."""
    if not arguments:
        raise CodeauditError("prepare-commit-msg needs the message file, as git passes it")
    settings = own_settings(checkout(repository), request)
    policy, signatures = settings.policy, Signatures(settings.signatures)
    if settings.bans_ai or not (agent := signatures.by_environment(os.environ)):
        return ""
    file = Path(arguments[0]).absolute()
    source = arguments[1] if arguments[1:] else os.environ.get("PRE_COMMIT_COMMIT_MSG_SOURCE")
    author, message = pending_commit(repository, decode(file.read_bytes()))
    # In these commits the agent writes no code. An empty message must still abort its commit.
    is_others_work = source in ("merge", "squash") or "\nThis reverts commit " in message
    if not message or is_others_work or is_replaying(repository) or only_rewords(repository):
        return ""
    if any(map(policy.is_met_by, read_statement(author, message, signatures).declarations)):
        return ""
    if policy.relies_on_pull_request:
        return f"Say in the pull request's description that {agent} was used."
    if not policy.accepts(Form.TRAILER) or not (trailer := policy.trailer_for(agent, signatures)):
        return ""
    if not policy.fits(trailer):
        return f"Add a trailer that matches {patterns(policy)} to the message."
    add_trailer(repository, file, trailer)
    return f"Added '{trailer}' to the message."
