"""From spans to verdicts: scores, then declarations, ignore comments and policy.

`scan`, `history`, the hooks and the Action all come through here.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from codeaudit.config.setup import Rules, changed_rules
from codeaudit.core.changes import MIN_CHANGE_LINES, Change, FileChange, to_lines, to_ranges
from codeaudit.core.errors import ConfigError
from codeaudit.core.results import Breach, ChangeResult, Group, Report, Status, Violation
from codeaudit.detection.detector import Scanner
from codeaudit.diffs.loading import load_changes, outline_changes
from codeaudit.engine.ignores import apply_ignores
from codeaudit.git.repository import Repository
from codeaudit.git.revisions import Span
from codeaudit.provenance.lines import declared_lines, declared_paths
from codeaudit.provenance.statement import Statements

Item = TypeVar("Item")


@dataclass(frozen=True, slots=True)
class Part:
    """A span, and what its commits say. A push has one for each line of work."""

    span: Span
    statements: Statements


class Judge:
    def __init__(
        self, repository: Repository, rules: Rules, only: frozenset[str] | None = None
    ) -> None:
        self.repository, self.rules = repository, rules
        self.scanner = Scanner(rules.settings)
        self._selection = replace(rules.selection, only=only)

    def report(self, command: str, results: list[ChangeResult]) -> Report:
        return replace(self.scanner.report(command, results), fail_on=self.rules.policy.fail_on)

    def each(self, parts: Sequence[Part]) -> list[ChangeResult]:
        """Every part as a change of its own."""
        changes = load_changes(self.repository, [part.span for part in parts], self._selection)
        judged = zip(self.scanner.judge(changes), parts, changes, strict=True)
        return [self._settle(result, [part], [change]) for result, part, change in judged]

    def together(self, parts: Sequence[Part], score: bool = True) -> ChangeResult:
        """All parts as one change. Without `score`, its result should time run out."""
        load = load_changes if score else outline_changes
        changes = load(self.repository, [part.span for part in parts], self._selection)
        # Branches that share commits bring the same lines, which count once.
        files: list[FileChange] = []
        for change in changes:
            earlier = set(files)
            change.files = [file for file in change.files if file not in earlier]
            files += change.files
        skipped = dict.fromkeys(file for change in changes for file in change.skipped)
        (result,) = self.scanner.judge([Change(files, list(skipped))])
        return self._settle(result, parts, changes)

    def locate(self, result: ChangeResult, spans: Sequence[Span]) -> ChangeResult:
        result.repository = self.repository.name
        result.description = ", ".join(span.description for span in spans)
        if len(spans) == 1:
            result.commit, result.subject = spans[0].commit, spans[0].subject
            result.month = spans[0].month
        return result

    def _settle(
        self, result: ChangeResult, parts: Sequence[Part], changes: Sequence[Change]
    ) -> ChangeResult:
        request = self.rules.request
        said = [statement for part in parts for statement in part.statements.values()]
        result.declarations = _unique(request.declared, *(s.all_declarations for s in said))
        result.weak_signals = _unique(*(statement.weak_signals for statement in said))
        result.notices = _unique(*(statement.problems for statement in said))
        wholly = bool(request.declared or (said and all(s.declarations for s in said)))

        paths: set[str] = set()
        if wholly:
            paths.update(path for change in changes for path in change.paths)
            for group in result.groups:
                group.status = Status.DECLARED
        elif result.declarations:
            paths = self._declare_in_part(result, parts, changes)
        files = [file for change in changes for file in change.files]
        self._set_aside(result, files)
        if curvature := self.rules.settings.curvature:
            from codeaudit.engine.curvature import nominate

            nominate(result.groups, curvature, lambda group: files[group.file].text)
        result.violations = list(self.rules.policy.violations(result, paths, wholly))
        if self.rules.guarded:
            for part, change in zip(parts, changes, strict=True):
                self._report_new_rules(result, part.span, change)
        return self.locate(result, [part.span for part in parts])

    def _declare_in_part(
        self, result: ChangeResult, parts: Sequence[Part], changes: Sequence[Change]
    ) -> set[str]:
        """Set the status of each group, and return the paths with declared work."""
        flagged = {group.path for group in result.groups if group.flagged}
        paths: set[str] = set()
        rest: list[FileChange] = []
        declared: list[set[int]] = []
        for part, change in zip(parts, changes, strict=True):
            paths |= declared_paths(self.repository, part.statements, change.paths)
            for file in change.files:
                # A flagged file may be a declared one under a new name.
                traced = file.path in paths or file.path in flagged
                lines: set[int] = set()
                if traced:
                    lines = declared_lines(self.repository, part.span, part.statements, file)
                declared.append(lines)
                others = (line for line in to_lines(file.added) if line not in lines)
                rest.append(replace(file, added=to_ranges(others)))
        suspect = flagged_alone(self.scanner, rest) if flagged else {}
        for group in result.groups:
            group.status = status_beside_declared(
                group, declared[group.file], suspect.get(group.file, set())
            )
        return paths | {group.path for group in result.groups if group.status is Status.DECLARED}

    def _set_aside(self, result: ChangeResult, files: list[FileChange]) -> None:
        by_file: dict[int, list[Group]] = {}
        for group in result.groups:
            by_file.setdefault(group.file, []).append(group)
        target = self.rules.source if self.rules.guarded else None
        for place, groups in by_file.items():
            result.notices += apply_ignores(files[place], groups, target)
        if reason := self.rules.request.overruled:
            result.overruled = reason
            for group, _ in result.findings:
                group.status = Status.IGNORED

    def _report_new_rules(self, result: ChangeResult, span: Span, change: Change) -> None:
        try:
            for path in changed_rules(self.repository, self.rules, span, change.paths):
                result.notices.append(f"This change edits {path}, which counts only once merged.")
        except ConfigError as error:
            # Once merged, these settings would stop every later run.
            if self.rules.policy.enforces:
                result.violations.append(Violation(Breach.CONFIG, detail=str(error)))
            else:
                result.notices.append(f"This change brings invalid settings: {error}")


def flagged_alone(
    scanner: Scanner, files: list[FileChange], as_tree: bool = False
) -> dict[int, set[int]]:
    """Declared code must not lower the bar for the code beside it, so judge that alone."""
    places = [place for place, file in enumerate(files) if file.added]
    change = Change([files[place] for place in places])
    (alone,) = scanner.judge([change], as_tree, with_evidence=False)
    lines: dict[int, set[int]] = {}
    for group in alone.groups:
        if group.flagged:
            lines.setdefault(places[group.file], set()).update(to_lines(group.ranges))
    return lines


def status_beside_declared(group: Group, declared: set[int], suspect: set[int]) -> Status:
    lines = set(to_lines(group.ranges))
    rest = lines - declared
    mostly_declared = 2 * len(rest) <= len(lines)
    if group.flagged and rest & suspect and (len(rest) >= MIN_CHANGE_LINES or not mostly_declared):
        return Status.UNDECLARED
    return Status.DECLARED if mostly_declared or (group.flagged and rest < lines) else Status.CLEAR


def _unique(*collections: Iterable[Item]) -> list[Item]:
    return list(dict.fromkeys(item for collection in collections for item in collection))
