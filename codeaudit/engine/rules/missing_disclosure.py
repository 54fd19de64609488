from collections.abc import Iterator

from codeaudit.config.setup import Setup
from codeaudit.core.findings import Finding, Rule
from codeaudit.engine.remedies import commit_name, how_to_declare, tool_name
from codeaudit.engine.rules import Case
from codeaudit.plumbing.sequences import group_by

RULE = Rule(
    id="missing-disclosure",
    kind="disclosure",
    title="The use of an AI is not disclosed as the policy asks",
    description="The change says that an AI was used, but in no form that the policy counts.",
    help="Disclose it in the way that the project's policy asks for.",
    rejection="an AI is credited in {}, but not in the way that the policy asks for.",
    yields_to_declaration=True,
)


def check(case: Case, setup: Setup) -> Iterator[Finding]:
    policy, declarations = setup.settings.policy, case.result.declarations
    if case.is_tree or not policy.disclose_with or setup.settings.bans_ai:
        return
    disclosed = {found.commit for found in declarations if policy.accepts(found.form)}
    if None in disclosed:
        return
    missing = group_by((d for d in declarations if d.commit not in disclosed), lambda d: d.commit)
    # A description does not say which commits it means, so any of them may bear it out.
    if disclosed:
        missing.pop(None, None)
    wanted = " or ".join(policy.disclose_with)
    for tool, own in group_by(missing, lambda commit: tool_name(missing[commit][0])).items():
        commits = tuple(filter(None, own[::-1])) or case.undeclared_commits
        remedies = tuple(how_to_declare(setup, commits, tool))
        for commit in own:
            place = commit_name(commit)
            message = f"An AI is credited in {place}, and the policy asks for a {wanted}."
            named = (commit,) if commit else ()
            yield Finding(RULE, case.standing, message, None, None, place, remedies, named)
