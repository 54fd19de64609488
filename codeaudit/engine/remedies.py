"""Tell the author of a change how to declare it, in the way that the policy wants."""

import shlex
from collections.abc import Sequence

from codeaudit.config.policy import Policy
from codeaudit.config.setup import Setup
from codeaudit.core.results import Declaration, Form
from codeaudit.plumbing.phrases import count, some
from codeaudit.provenance.signatures import UNNAMED

_OTHER_FORMS = {
    Form.AUTHOR: "make the agent the commit's author",
    Form.CO_AUTHOR: "name the agent in a Co-authored-by trailer",
    Form.SIGN_OFF: "name the agent in a Signed-off-by trailer",
    Form.FOOTER: "end the commit message with 'Generated with' and the tool's name",
    Form.RECORD: "record the lines with git-ai or Agent Trace",
    Form.LABEL: "ask a maintainer to label the pull request",
}


def how_to_declare(setup: Setup, commits: Sequence[str], agent: str | None = None) -> list[str]:
    """Without commits, the code is not committed yet. A command ends its line, to be copied."""
    policy, box = setup.settings.policy, setup.request.how_to_declare
    in_text = box or "write 'Assisted-by: ' and the tool's name in the pull request's description"
    if not policy.accepts(Form.TRAILER):
        others = (way for form, way in _OTHER_FORMS.items() if policy.accepts(form))
        way = in_text if policy.accepts(Form.DESCRIPTION) else next(others, "ask a maintainer")
        return [f"To declare{_naming(commits)}: {way}."]
    trailer = policy.trailer.replace("{agent}", name := agent or "AI")
    note = "" if agent else " (better with the tool's name in place of AI)"
    if not policy.fits(trailer):
        note = f" (complete the tool's name so that the trailer matches {patterns(policy)})"
    if commits:
        named = " ".join(commit[:12] for commit in commits)
        command = f"codeaudit declare {named} --agent {shlex.quote(name)}"
        lines = [f"To declare {count(len(commits), 'commit')}, run this and push{note}: {command}"]
    else:
        lines = [f"To declare, commit with this option{note}: --trailer {shlex.quote(trailer)}"]
    return [*lines, f"Or {box}."] if box and policy.accepts(Form.DESCRIPTION) else lines


def tool_name(found: Declaration) -> str | None:
    if found.agent == UNNAMED:
        return None
    return f"{found.agent}:{found.model.replace(' ', '-')}" if found.model else found.agent


def patterns(policy: Policy) -> str:
    return " or ".join(f"'{pattern}'" for pattern in policy.trailer_patterns)


def commit_name(commit: str | None) -> str:
    return f"commit {commit[:12]}" if commit else "this change"


def _naming(commits: Sequence[str]) -> str:
    return f" {some(commit[:12] for commit in commits)}" if commits else ""
