from collections.abc import Iterator

from codeaudit.config.setup import Setup
from codeaudit.core.findings import Finding, Rule, Standing
from codeaudit.engine.rules import Case

RULE = Rule(
    id="invalid-settings",
    kind="config",
    title="Invalid settings",
    description="Once merged, these settings would stop every later run of codeaudit.",
    help="Correct the settings in the same change.",
    rejection="invalid settings: {}",
)


def check(case: Case, setup: Setup) -> Iterator[Finding]:
    standing = Standing.VIOLATION if setup.settings.enforces else Standing.ADVICE
    for error in case.setup_errors:
        yield Finding(RULE, standing, f"This change brings invalid settings: {error}", detail=error)
