from collections.abc import Iterator

from codeaudit.config.schema import FailOn
from codeaudit.config.setup import Setup
from codeaudit.core.findings import Finding, Rule, Standing
from codeaudit.engine.remedies import commit_name
from codeaudit.engine.rules import Case
from codeaudit.plumbing.phrases import some

RULE = Rule(
    id="declared-ai-code",
    kind="declared",
    title="AI-written code where the policy accepts none",
    description="This code is declared as AI-written, and the policy accepts no such code here.",
    help="If the declaration is a mistake, correct it; otherwise ask a maintainer.",
    rejection="the policy accepts no AI-written code in {}, and some is declared.",
)


def check(case: Case, setup: Setup) -> Iterator[Finding]:
    everywhere = case.result.declarations and setup.settings.rejects(FailOn.DECLARED)
    places = some(f"{commit_name(d.commit)} ({d.agent})" for d in case.result.declarations)
    remedies = (RULE.help,) if case.is_tree else (f"It is declared in {places}. {RULE.help}",)
    for path in [None] if everywhere else sorted(case.declared_paths):
        if setup.settings.rejects(FailOn.DECLARED, path):
            yield Finding(RULE, Standing.VIOLATION, RULE.description, path, remedies=remedies)
