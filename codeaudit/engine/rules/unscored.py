from collections.abc import Iterator

from msgspec.structs import replace

from codeaudit.config.schema import FailOn
from codeaudit.config.setup import Setup
from codeaudit.core.changes import UNSCORABLE, SkipReason
from codeaudit.core.findings import Finding, Rule, Standing
from codeaudit.engine.rules import Case

RULE = Rule(
    id="unscored-source",
    kind="unscored",
    title="Source that could not be scored",
    description="This file is past a limit, so AI-written code in it would go unnoticed.",
    help="Split it, repair it, or have it excluded first",
    rejection="source that could not be scored: {}.",
    yields_to_declaration=True,
)


def check(case: Case, setup: Setup) -> Iterator[Finding]:
    if case.wholly_declared or case.result.overruled:
        return
    remedy = f"{RULE.help}; {setup.request.how_to_overrule}."
    for file in case.result.skipped:
        late = file.reason is SkipReason.TIME_BUDGET and not setup.settings.allow_out_of_time
        is_old = file.as_before or file.path in case.accepted_paths
        hidden = file.reason in UNSCORABLE and not is_old
        if (late or hidden) and setup.settings.rejects(FailOn.UNDECLARED, file.path):
            message = f"{RULE.title}: {file.reason}."
            finding = Finding(RULE, Standing.VIOLATION, message, file.path, detail=file.reason)
            yield replace(finding, remedies=(remedy,), commits=case.undeclared_commits)
