from collections.abc import Iterator

from codeaudit.config.setup import Setup
from codeaudit.core.findings import Finding, Rule
from codeaudit.core.results import Declaration, Form
from codeaudit.engine.remedies import commit_name, how_to_declare, tool_name
from codeaudit.engine.rules import Case

RULE = Rule(
    id="forbidden-declaration",
    kind="forbidden",
    title="An AI is credited in a way that the policy forbids",
    description="The project's policy does not allow this form of crediting an AI.",
    help="Take the credit out, and follow the project's policy on disclosure.",
    rejection="the policy forbids {}.",
)
_NAMES = {
    Form.AUTHOR: "an AI as author",
    Form.CO_AUTHOR: "an AI as co-author",
    Form.SIGN_OFF: "an AI's sign-off",
    Form.TRAILER: "an AI trailer",
    Form.FOOTER: "an AI footer",
    Form.RECORD: "a git-ai note or Agent Trace record",
    Form.DESCRIPTION: "a declaration in the description",
    Form.LABEL: "a declaring label",
}


def check(case: Case, setup: Setup) -> Iterator[Finding]:
    policy = setup.settings.policy
    for found in () if case.is_tree else case.result.declarations:
        if not found.form or found.form not in policy.forbid:
            continue
        detail = f"{_NAMES[found.form]} in {commit_name(found.commit)}"
        # An author who loses the only declaration must learn what to put in its place.
        others = (own for own in case.result.declarations if own.commit in (found.commit, None))
        is_enough = any(map(policy.is_met_by, others)) or setup.settings.bans_ai
        is_pointed_out = policy.disclose_with and not setup.request.awaits_pull_request
        instead = [] if is_enough or is_pointed_out else how_to_declare(setup, (), tool_name(found))
        yield Finding(
            RULE,
            case.standing,
            f"The policy forbids {detail}.",
            detail=detail,
            remedies=(_remedy(found), *instead),
            commits=(found.commit,) if found.commit else (),
        )


def _remedy(found: Declaration) -> str:
    rebase = " (git commit --amend, or git rebase -i)" if found.commit else ""
    if found.form is Form.AUTHOR:
        return "Make yourself the author: git commit --amend --reset-author"
    if found.form in (Form.RECORD, Form.DESCRIPTION, Form.LABEL):
        return f"Remove {_NAMES[found.form]}."
    return f"Remove '{found.text}' from the message{rebase}."
