from collections.abc import Iterator

from codeaudit.config.schema import FailOn
from codeaudit.config.setup import Setup
from codeaudit.core.findings import NO_PROOF, Finding, Rule, Standing, Status
from codeaudit.engine.rules import Case
from codeaudit.plumbing.phrases import false_alarms, line_ranges, sentences, strength

RULE = Rule(
    id="undeclared-ai-code",
    kind="undeclared",
    title="Likely AI-written code that was not declared",
    description="These lines resemble code from AI coding agents, and nothing declares them so.",
    help=f"{NO_PROOF} If an AI wrote these lines, declare it, for instance with an Assisted-by "
    "trailer in the commit message. If none did, tell a maintainer: a finding can be wrong.",
    rejection="likely AI-written code that is not declared, in {}.",
    yields_to_declaration=True,
)


def check(case: Case, setup: Setup) -> Iterator[Finding]:
    caveat = false_alarms(setup.detector.rates(case.is_tree))
    how_rare = strength(case.result.rarity, case.result.tipped_by)
    remedies = _remedies(case, setup)
    for group in case.result.groups:
        if group.status is not Status.UNDECLARED or not group.evidence:
            continue
        message = sentences(
            f"Lines {line_ranges(group.ranges)} are likely AI-written, and not declared; {caveat}.",
            how_rare,
            *group.evidence.reasons,
        )
        rejected = setup.settings.rejects(FailOn.UNDECLARED, group.path)
        standing = Standing.VIOLATION if rejected else Standing.ADVICE
        yield Finding(RULE, standing, message, group.path, group, remedies=remedies)


def _remedies(case: Case, setup: Setup) -> tuple[str, ...]:
    if case.is_tree:
        return ("A finding can be wrong. Once reviewed, accept the findings with --save-baseline.",)
    request = setup.request
    besides = f", or {request.how_to_declare}" if request.how_to_declare else ""
    banned = setup.settings.rejects(FailOn.DECLARED)
    return (
        "To declare: add the trailer 'Assisted-by: AI (name of the tool)' to the message of the "
        f"commit that adds the code{besides}.{' This policy rejects declared code too.' * banned}",
        "To dispute: a finding can be wrong. If no AI wrote this, do not declare it; "
        f"{request.how_to_overrule}.",
    )
