from collections.abc import Iterator

from codeaudit.config.setup import Setup
from codeaudit.core.findings import Finding, Rule
from codeaudit.core.results import Form
from codeaudit.engine.remedies import commit_name, how_to_declare, patterns, tool_name
from codeaudit.engine.rules import Case
from codeaudit.plumbing.sequences import group_by

RULE = Rule(
    id="malformed-trailer",
    kind="trailer",
    title="An AI trailer that does not match the policy's pattern",
    description="The project's policy prescribes what the trailer that discloses an AI must say.",
    help="Add a trailer that matches the pattern in the project's settings.",
    rejection="no AI trailer matches the policy's pattern in {}.",
)


def check(case: Case, setup: Setup) -> Iterator[Finding]:
    policy = setup.settings.policy
    if case.is_tree or not policy.accepts(Form.TRAILER) or setup.settings.bans_ai:
        return
    trailers = (found for found in case.result.declarations if found.form is Form.TRAILER)
    for commit, own in group_by(trailers, lambda found: found.commit).items():
        if any(policy.fits(found.text) for found in own):
            continue
        place, commits = commit_name(commit), (commit,) if commit else ()
        message = f"'{own[0].text}' in {place} does not match {patterns(policy)}."
        remedies = tuple(how_to_declare(setup, commits, tool_name(own[0])))
        yield Finding(RULE, case.standing, message, None, None, place, remedies, commits)
