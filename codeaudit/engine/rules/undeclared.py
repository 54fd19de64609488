from collections.abc import Iterator

from codeaudit.config.schema import FailOn
from codeaudit.config.setup import Setup
from codeaudit.core.findings import NO_PROOF, Finding, Rule, Standing, Status
from codeaudit.engine.remedies import how_to_declare
from codeaudit.engine.rules import Case
from codeaudit.engine.writers import find_writers
from codeaudit.plumbing.phrases import (
    false_alarms,
    line_ranges,
    origin_of,
    sentences,
    some,
    strength,
)

RULE = Rule(
    id="undeclared-ai-code",
    kind="undeclared",
    title="Likely AI-written code that was not declared",
    description="These lines resemble code from AI coding agents, and nothing declares them so.",
    help=f"{NO_PROOF} If an AI wrote these lines, follow the project's policy on AI-written "
    "code. If none did, tell a maintainer: a finding can be wrong.",
    rejection="likely AI-written code that is not declared, in {}.",
    yields_to_declaration=True,
)


def check(case: Case, setup: Setup) -> Iterator[Finding]:
    caveat = false_alarms(case.rates or setup.detector.rates())
    how_rare = strength(case.result.rarity, case.result.tipped_by)
    groups = [group for group in case.result.groups if group.status is Status.UNDECLARED]
    commits = find_writers(case.works, case.written, groups)
    remedies = {banned: _remedies(case, setup, commits, banned) for banned in (False, True)}
    for group in groups:
        if not group.evidence:
            continue
        message = sentences(
            f"Lines {line_ranges(group.ranges)} are likely AI-written, and not declared; {caveat}.",
            origin_of(group) if case.is_tree else "",
            how_rare or strength(group.rarity, group.tipped_by),
            *group.evidence.reasons,
        )
        rejected = setup.settings.rejects(FailOn.UNDECLARED, group.path)
        standing = Standing.VIOLATION if rejected else Standing.ADVICE
        own = remedies[setup.settings.rejects(FailOn.DECLARED, group.path)]
        yield Finding(RULE, standing, message, group.path, group, remedies=own, commits=commits)


def _remedies(case: Case, setup: Setup, commits: tuple[str, ...], banned: bool) -> tuple[str, ...]:
    if case.is_tree:
        return ("A finding can be wrong. Once reviewed, accept the findings with --save-baseline.",)
    dispute = "To dispute: a finding can be wrong. If no AI wrote this,"
    if banned:
        named = f" from {some(commit[:12] for commit in commits)}" if commits else ""
        return (
            f"The policy accepts no AI-written code here: take any such code out{named}.",
            f"{dispute} {setup.request.how_to_overrule}.",
        )
    return (
        *how_to_declare(setup, commits),
        f"{dispute} do not declare it; {setup.request.how_to_overrule}.",
    )
