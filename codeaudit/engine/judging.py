"""The stages that follow scoring, in one order for every change and every tree.

Declarations come first, then ignore comments, an overrule and a baseline, and last the rules.
"""

from collections.abc import Callable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from codeaudit.config.listing import list_settings
from codeaudit.config.setup import Setup
from codeaudit.core.findings import Group, Standing, Status
from codeaudit.core.results import ChangeResult
from codeaudit.engine.curvature import nominate
from codeaudit.engine.exemptions import excuse, is_curable
from codeaudit.engine.ignores import IgnoreComment, apply_ignores
from codeaudit.engine.quotations import extracts, unquoted_comment, unquoted_group, unquoted_result
from codeaudit.engine.rules import Case, check_rules
from codeaudit.engine.tracing import Division


class ScoredFile(Struct, frozen=True):
    path: str
    groups: Sequence[Group]
    ignores: Sequence[IgnoreComment]
    division: Division | None
    read: Callable[[], str]


def judge(
    setup: Setup,
    case: Case,
    files: Sequence[ScoredFile],
    accept: Callable[[Case], Case] | None = None,
) -> ChangeResult:
    """Complete the case's result with the groups of these files, and with the findings."""
    groups: list[tuple[Group, Callable[[], str]]] = []
    notices = list(case.result.notices)
    quoted, no_source = {}, setup.request.no_source
    for file in map(_unquoted, files) if no_source else files:
        own, remarks = apply_ignores(file.path, _declare(file, case.wholly_declared), file.ignores)
        groups += [(_overrule(group, setup), file.read) for group in own]
        notices += remarks
        if not (case.is_tree or no_source) and (code := extracts(own, file.read)):
            quoted[file.path] = code
    settled = nominate(groups, setup.settings.curvature)
    result = replace(
        unquoted_result(case.result) if no_source else case.result,
        groups=settled,
        notices=notices,
        overruled=setup.request.overruled,
        extracts=quoted,
        settings=tuple(list_settings(setup)),
    )
    declared = {group.path for group in settled if group.status is Status.DECLARED}
    written = {file.path: file.division.written for file in files if file.division}
    paths = case.declared_paths | declared
    case = replace(case, result=result, declared_paths=paths, written=written)
    case = accept(case) if accept else case
    findings, guidance = check_rules(case, setup), setup.settings.policy.guidance
    result = excuse(replace(case.result, all_findings=findings, guidance=guidance), setup)
    return _await_message(result, setup) if setup.request.awaits_message else result


def _unquoted(file: ScoredFile) -> ScoredFile:
    groups, ignores = map(unquoted_group, file.groups), map(unquoted_comment, file.ignores)
    return replace(file, groups=list(groups), ignores=list(ignores))


def _declare(file: ScoredFile, wholly: bool) -> Sequence[Group]:
    groups = file.division.apply(file.groups) if file.division else file.groups
    return [replace(group, status=Status.DECLARED) for group in groups] if wholly else groups


def _overrule(group: Group, setup: Setup) -> Group:
    is_overruled = setup.request.overruled and group.status is Status.UNDECLARED
    return replace(group, status=Status.IGNORED) if is_overruled else group


def _await_message(result: ChangeResult, setup: Setup) -> ChangeResult:
    """Keep only the violations that no message could cure."""
    findings = [
        replace(finding, status=Standing.ADVICE) if is_curable(finding, setup) else finding
        for finding in result.all_findings
    ]
    notices = list(result.notices)
    if findings != result.all_findings:
        notices.append(
            "Not rejected here, as the message may yet declare it: only the commit-msg hook "
            "can enforce this policy."
        )
    elif result.findings and not result.violations:
        notices.append("The commit's message, not written yet, may still declare this.")
    return replace(result, all_findings=findings, notices=notices)
