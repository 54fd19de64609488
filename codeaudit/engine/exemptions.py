"""Turn violations into advice where the policy does not bind this contributor, or this run."""

from msgspec.structs import replace

from codeaudit.config.schema import FailOn
from codeaudit.config.setup import Setup
from codeaudit.core.findings import Finding, Standing
from codeaudit.core.results import ChangeResult
from codeaudit.engine.rules import unusable_settings


def excuse(result: ChangeResult, setup: Setup) -> ChangeResult:
    policy, request = setup.settings.policy, setup.request
    if request.contributor and policy.exempts(request.contributor):
        result = replace(result, is_exempt=True)
        # Broken settings would stop everybody else.
        excused = [f for f in result.all_findings if f.rule is not unusable_settings.RULE]
        why = f"Not rejected, as the policy exempts {request.contributor.user}."
    elif setup.settings.only_advises:
        excused, why = list(result.all_findings), "Not rejected, as this run fails on nothing."
    elif request.awaits_pull_request and policy.relies_on_pull_request:
        excused = [finding for finding in result.all_findings if is_curable(finding, setup)]
        why = "Not rejected here, as this policy takes disclosure in the pull request."
    else:
        return result
    violations = {id(finding) for finding in excused if finding.status is Standing.VIOLATION}
    findings = [
        replace(finding, status=Standing.ADVICE) if id(finding) in violations else finding
        for finding in result.all_findings
    ]
    notices = [*result.notices, why] if violations else result.notices
    return replace(result, all_findings=findings, notices=notices)


def is_curable(finding: Finding, setup: Setup) -> bool:
    """Tell whether a declaration would make the change acceptable, as far as this finding goes."""
    is_banned = setup.settings.rejects(FailOn.DECLARED, finding.path)
    return finding.rule.yields_to_declaration and not is_banned
