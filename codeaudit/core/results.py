"""What a run found: the input of every report."""

from collections.abc import Iterable, Mapping, Sequence
from enum import Enum, StrEnum
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from codeaudit.core.changes import Skipped, SkipReason
from codeaudit.core.findings import Finding, Group, Rarity, Standing, Status
from codeaudit.core.shares import FileShare, Lines, Summary, count_lines, total_by


class Verdict(StrEnum):
    LIKELY_AI = "likely-ai"
    DECLARED = "declared"
    TOO_SMALL = "too-small"
    NO_SIGNAL = "no-signal"


class Form(StrEnum):
    """The ways to declare, which a policy can ask for or forbid."""

    AUTHOR = "author"
    CO_AUTHOR = "co-author"
    SIGN_OFF = "sign-off"
    TRAILER = "trailer"
    FOOTER = "footer"
    RECORD = "record"
    DESCRIPTION = "description"
    LABEL = "label"


class Declaration(Struct, frozen=True):
    agent: str
    source: str
    commit: str | None
    model: str | None = None
    """This is the language model that the agent ran, where the declaration names one."""
    form: Form | None = None
    """The caller's own word, as in `--declare`, has no form and satisfies every policy."""
    text: str = ""
    """This is the trailer or the sentence that declares."""


class Guidance(Struct, frozen=True):
    """A project's own words on its policy, and the link to it."""

    message: str = ""
    url: str = ""


class ErrorRates(Struct, frozen=True):
    """The shares of human-written and of AI-written code that get a finding, on unseen owners."""

    false_alarms: float
    recall: float
    unit: str = "changes"
    recall_by_size: tuple[tuple[int, float], ...] = ()
    """Each band of sizes has its fewest lines and its recall. They ascend."""
    calibration_commits: int = 0
    """A calibration measured `false_alarms` on this many commits of the repository itself."""
    bar_raised: bool = False
    """A calibration raised the bar, so the true recall is lower than the one given."""


class Commit(Struct, frozen=True):
    id: str
    subject: str
    date: str
    """This is the author date in UTC, as YYYY-MM-DD."""


class Extract(NamedTuple):
    """Some consecutive lines of a file."""

    first_line: int
    text: str


class ChangeResult(Struct, frozen=True):
    """The result for one change, or for one whole tree."""

    repository: str = ""
    commit: str | None = None
    description: str = ""
    subject: str = ""
    month: str = ""
    error: str | None = None
    score: float | None = None
    declarations: Sequence[Declaration] = []
    weak_signals: Sequence[Declaration] = []
    groups: Sequence[Group] = []
    skipped: Sequence[Skipped] = []
    notices: Sequence[str] = []
    overruled: str | None = None
    """A maintainer set the findings aside for this reason."""
    all_findings: Sequence[Finding] = []
    guidance: Guidance = Guidance()
    is_exempt: bool = False
    """The policy does not bind whoever brings this change."""
    summary: Summary | None = None
    """Only a tree has one."""
    message_score: float | None = None
    message_support: float = 0.0
    """The messages add this to the logit of `score` before it meets the bar."""
    tipped_by: str | None = None
    """The code alone was not flagged, and the wording of this text made the difference."""
    rarity: Rarity | None = None
    """Only a flagged change has one."""
    commits: Sequence[Commit] = []
    extracts: Mapping[str, Sequence[Extract]] = {}
    """By path, these hold the code of a change's findings. A tree's source is in its summary."""
    settings: tuple[str, ...] = ()
    """These say in words what it was judged by."""

    @property
    def findings(self) -> list[Finding]:
        """These are the findings about scored code."""
        return [finding for finding in self.all_findings if finding.group]

    @property
    def violations(self) -> list[Finding]:
        """These are the findings that fail the policy, one for each rule and place."""
        failing = (f for f in self.all_findings if f.status is Standing.VIOLATION)
        return list({(f.rule.id, f.path, f.detail): f for f in failing}.values())

    @property
    def flagged(self) -> bool:
        return any(group.flagged for group in self.groups)

    @property
    def files(self) -> dict[str, FileShare]:
        """A tree counts all lines of all its files, and a change only its scored lines."""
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
    def verdict(self) -> Verdict | None:
        """A change that could not be read, or not in time, has none."""
        if self.error:
            return None
        if any(group.status is Status.UNDECLARED for group in self.groups):
            return Verdict.LIKELY_AI
        if self.declarations:
            return Verdict.DECLARED
        if self.out_of_time:
            return None
        return Verdict.TOO_SMALL if self.score is None else Verdict.NO_SIGNAL


class Scope(Enum):
    """What a report covers. Code scanning keeps the alerts of each apart, under its value."""

    CHANGE = "scan"
    COMMITS = "history"
    TREES = "audit"


class Report(Struct, frozen=True):
    scope: Scope
    model: str
    rates: ErrorRates
    changes: Sequence[ChangeResult]
    fail_on: str = "nothing"
    notices: Sequence[str] = []
    """These are about the run, and each change has its own too."""
    options: Sequence[str] = []
    """These shaped the whole run, beside the settings of each change."""

    @property
    def violations(self) -> list[Finding]:
        return [violation for change in self.changes for violation in change.violations]

    def with_notices(self, *notices: str) -> "Report":
        return replace(self, notices=[*self.notices, *notices])


class Explanation(Struct, frozen=True):
    """Why a group scored as it did. Weights are log-odds, and `parts` add up to the group's."""

    group: Group
    context: str
    """This says what the group was cut from."""
    lines: list[tuple[int, str, float]]
    """Each has its number, its text and its weight."""
    parts: list[tuple[float, str, str]]
    """Like the two lists below, each has a weight, a name and where it comes from."""
    raising: list[tuple[float, str, str]]
    lowering: list[tuple[float, str, str]]
    reasons: tuple[str, ...]
    rarity: Rarity | None = None
    tipped_by: str | None = None


def by_month(commits: Iterable[ChangeResult]) -> dict[str, Lines]:
    return total_by((c.month, count_lines(c.groups)) for c in commits if c.month and not c.error)
