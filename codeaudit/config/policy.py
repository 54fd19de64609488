"""Which results fail a gate."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum

from codeaudit.core.changes import SkipReason
from codeaudit.core.results import Breach, ChangeResult, Violation
from codeaudit.plumbing.patterns import Patterns

_UNSCORABLE = (
    SkipReason.BINARY,
    SkipReason.OVERSIZED,
    SkipReason.LONG_LINE,
    SkipReason.TOO_DEEP,
    SkipReason.MALFORMED,
    SkipReason.TOO_MANY_FILES,
)


class FailOn(StrEnum):
    NOTHING = "nothing"
    DECLARED = "declared"
    UNDECLARED = "undeclared"
    ANY = "any"


@dataclass(frozen=True, slots=True)
class PathRule:
    match: Patterns
    fail_on: FailOn


@dataclass(frozen=True, slots=True)
class Policy:
    fail_on: FailOn = FailOn.NOTHING
    paths: tuple[PathRule, ...] = ()
    """These only ever add to `fail_on`."""
    allow_out_of_time: bool = False

    @property
    def enforces(self) -> bool:
        return self.ever_rejects(FailOn.DECLARED) or self.ever_rejects(FailOn.UNDECLARED)

    def ever_rejects(self, kind: FailOn) -> bool:
        levels = (self.fail_on, *(rule.fail_on for rule in self.paths))
        return kind in levels or FailOn.ANY in levels

    def rejects(self, kind: FailOn, path: str | None = None) -> bool:
        """Without a path: everywhere."""
        levels = (self.fail_on, *(r.fail_on for r in self.paths if path and r.match(path)))
        return kind in levels or FailOn.ANY in levels

    def violations(
        self, result: ChangeResult, declared_paths: Iterable[str], wholly_declared: bool
    ) -> Iterator[Violation]:
        if result.declarations and self.rejects(FailOn.DECLARED):
            yield Violation(Breach.DECLARED)
        elif self.paths:
            banned = (path for path in declared_paths if self.rejects(FailOn.DECLARED, path))
            yield from (Violation(Breach.DECLARED, path) for path in sorted(banned))
        if wholly_declared or result.overruled:
            return
        for path in dict.fromkeys(group.path for group, _ in result.findings):
            if self.rejects(FailOn.UNDECLARED, path):
                yield Violation(Breach.UNDECLARED, path)
        for file in result.skipped:
            late = file.reason is SkipReason.TIME_BUDGET and not self.allow_out_of_time
            hidden = file.reason in _UNSCORABLE and not file.as_before
            if (late or hidden) and self.rejects(FailOn.UNDECLARED, file.path):
                yield Violation(Breach.UNSCORED, file.path, file.reason)
