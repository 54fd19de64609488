"""What a scan found: the input of every report."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import zip_longest

from codeaudit.core.changes import Range, Skipped, SkipReason
from codeaudit.core.shares import FileShare, Lines, Summary, total_by
from codeaudit.languages.passages import Passage


class Verdict(StrEnum):
    LIKELY_AI = "likely-ai"
    DECLARED = "declared"
    TOO_SMALL = "too-small"
    NO_SIGNAL = "no-signal"


class Status(StrEnum):
    DECLARED = "declared"
    UNDECLARED = "undeclared"
    IGNORED = "ignored"
    BASELINED = "baselined"
    CLEAR = "clear"


@dataclass(frozen=True, slots=True)
class Declaration:
    agent: str
    source: str
    commit: str | None


class Breach(StrEnum):
    DECLARED = "declared"
    UNDECLARED = "undeclared"
    UNSCORED = "unscored"
    CONFIG = "config"


@dataclass(frozen=True, slots=True)
class Violation:
    """One reason for which the policy fails."""

    kind: Breach
    path: str | None = None
    detail: str = ""


@dataclass(frozen=True, slots=True)
class Evidence:
    """What a report shows of a flagged group."""

    fingerprint: str
    """A hash of the group's code alone, so it survives moved lines and renamed files."""
    region: Range
    """The group's longest range."""
    end_column: int
    excerpt: tuple[str, ...]
    """The first lines of the region."""
    reasons: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Curvature:
    mode: str
    value: float
    percentile: int | None
    """Among human-written groups, where those were measured with the same model and settings."""


@dataclass(slots=True)
class Group:
    """`score` and `flagged` come from the code alone; `status` adds everything else."""

    path: str
    language: str
    ranges: tuple[Range, ...]
    lines: int
    """Lines that are not blank."""
    score: float
    flagged: bool = False
    status: Status = Status.CLEAR
    evidence: Evidence | None = None
    """Present on every flagged group."""
    file: int = 0
    """Its place among the files of the change: in a push, two may have one path."""
    passage: Passage | None = None
    """Its text, if its curvature may be measured."""
    curvature: Curvature | None = None

    @property
    def start_line(self) -> int:
        return self.ranges[0][0]

    @property
    def end_line(self) -> int:
        return self.ranges[-1][1]


@dataclass(slots=True)
class ChangeResult:
    repository: str = ""
    commit: str | None = None
    description: str = ""
    """What was scanned, in words."""
    subject: str = ""
    month: str = ""
    error: str | None = None
    score: float | None = None
    flagged: bool = False
    declarations: list[Declaration] = field(default_factory=list)
    groups: list[Group] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    weak_signals: list[Declaration] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    overruled: str | None = None
    """Why a maintainer set the findings aside."""
    violations: list[Violation] = field(default_factory=list)
    summary: Summary | None = None
    """Of an audit."""

    @property
    def files(self) -> dict[str, FileShare]:
        """An audit counts all lines of all files; otherwise, these are the scored added lines."""
        if self.summary:
            return self.summary.files
        files = {file.path: FileShare(None, Lines()) for file in self.skipped}
        for path, groups in self.groups_by_path.items():
            files[path] = FileShare(groups[0].language, count_lines(groups))
        return files

    @property
    def groups_by_path(self) -> dict[str, list[Group]]:
        by_path: dict[str, list[Group]] = {}
        for group in self.groups:
            by_path.setdefault(group.path, []).append(group)
        return by_path

    @property
    def out_of_time(self) -> bool:
        return any(file.reason is SkipReason.TIME_BUDGET for file in self.skipped)

    @property
    def lines(self) -> int:
        return sum(group.lines for group in self.groups)

    @property
    def findings(self) -> list[tuple[Group, Evidence]]:
        return [
            (group, group.evidence)
            for group in self.groups
            if group.evidence and group.status is Status.UNDECLARED
        ]

    @property
    def verdict(self) -> Verdict | None:
        """None where the change could not be read, or not in time."""
        if self.error:
            return None
        if any(group.status is Status.UNDECLARED for group in self.groups):
            return Verdict.LIKELY_AI
        if self.declarations:
            return Verdict.DECLARED
        if self.out_of_time:
            return None
        return Verdict.TOO_SMALL if self.score is None else Verdict.NO_SIGNAL


@dataclass(frozen=True, slots=True)
class ErrorRates:
    """Measured on owners that the model never saw."""

    false_alarms: float
    """The share of human-written changes with a finding: the highest rate measured."""
    recall: float
    """The share of AI-written changes with a finding."""
    unit: str = "changes"
    """In an audit, both are shares of "lines"."""


@dataclass(slots=True)
class Report:
    command: str
    model: str
    rates: ErrorRates
    changes: list[ChangeResult]
    fail_on: str = "nothing"
    notices: list[str] = field(default_factory=list)
    """About the run; each change has its own too."""
    how_to_declare: str = ""
    """A way besides the trailer, where there is one."""
    how_to_overrule: str = "a maintainer can overrule it with --overrule REASON"

    @property
    def violations(self) -> list[Violation]:
        return [violation for change in self.changes for violation in change.violations]


def count_lines(groups: Sequence[Group], declared: Sequence[int] = (), unscored: int = 0) -> Lines:
    """`declared` gives each group's declared lines, where they were traced one by one."""
    rest: defaultdict[Status, int] = defaultdict(int)
    for group, traced in zip_longest(groups, declared):
        rest[group.status] += group.lines - (traced or 0)
    inferred = rest[Status.UNDECLARED] + rest[Status.BASELINED]
    if declared:
        no_signal = rest[Status.CLEAR] + rest[Status.DECLARED]
        return Lines(sum(declared), inferred, rest[Status.IGNORED], no_signal, unscored)
    return Lines(
        rest[Status.DECLARED], inferred, rest[Status.IGNORED], rest[Status.CLEAR], unscored
    )


def by_month(commits: Iterable[ChangeResult]) -> dict[str, Lines]:
    """The scored lines that each month added."""
    return total_by((c.month, count_lines(c.groups)) for c in commits if c.month and not c.error)
