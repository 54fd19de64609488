"""The settings files that `codeaudit init` writes."""

from msgspec import Struct

from codeaudit.config.schema import FailOn


class ReadyPolicy(Struct, frozen=True):
    summary: str
    fail_on: FailOn
    rules: str = ""
    """These are lines for the table `[policy]`."""

    def settings(self, name: str, declarations_only: bool) -> str:
        level = _WITHOUT_INFERENCE[self.fail_on] if declarations_only else self.fail_on
        advice = "# Only declarations count: a finding from style is advice.\n" * declarations_only
        heading = f"# The policy '{name}' for codeaudit: {self.summary}.\n{advice}"
        return f'{heading}fail-on = "{level}"\n\n[policy]\n{self.rules}{_OPTIONAL}'


READY_POLICIES = {
    "advise": ReadyPolicy("report, and fail nothing", FailOn.NOTHING),
    "disclose": ReadyPolicy(
        "AI-written code must be declared, and only people sign off",
        FailOn.UNDECLARED,
        'forbid = ["sign-off"]\n',
    ),
    "disclose-in-description": ReadyPolicy(
        "declare in the pull request's text, with no AI trailer or co-author",
        FailOn.UNDECLARED,
        'disclose-with = ["description", "label"]\nforbid = ["sign-off", "trailer", "co-author"]\n',
    ),
    "ban": ReadyPolicy("no AI-written code, declared or not", FailOn.ANY),
}
_WITHOUT_INFERENCE = {
    FailOn.NOTHING: FailOn.NOTHING,
    FailOn.UNDECLARED: FailOn.NOTHING,
    FailOn.ANY: FailOn.DECLARED,
}
_OPTIONAL = """\
# url = "https://example.com/ai-policy"
# message = "Your own words, shown with every rejection."
# exempt = ["members", "bots"]
"""
