"""Scored groups of code, and the findings that rules raise about a change."""

from collections.abc import Iterator
from enum import StrEnum

from msgspec import Struct

from codeaudit.core.changes import Range

NO_PROOF = "A score is statistical evidence about code, never proof about a person."


class Status(StrEnum):
    DECLARED = "declared"
    UNDECLARED = "undeclared"
    IGNORED = "ignored"
    BASELINED = "baselined"
    CLEAR = "clear"


class Evidence(Struct, frozen=True, array_like=True):
    """What a report shows of a flagged group."""

    fingerprint: str
    """It hashes the group's code alone, so it survives moved lines and renamed files."""
    region: Range
    """This is the group's longest range, and `excerpt` holds its first lines."""
    end_column: int
    excerpt: tuple[str, ...]
    reasons: tuple[str, ...]


class Passage(Struct, frozen=True):
    """The text of a group for a language model, which reads the context and scores the code."""

    context: str
    code: str


class Curvature(Struct, frozen=True):
    mode: str
    value: float
    percentile: int | None
    """It is known only where human code was measured with the same model and settings."""


class Arrival(StrEnum):
    """How a commit reached the audited branch, as far as git shows it."""

    REVIEWED = "reviewed"
    """It, or the merge that brought it, has a `Reviewed-by` trailer."""
    MERGED = "merged"
    """A merge brought it, or its message names a pull request."""
    DIRECT = "direct"
    """It bears neither mark. A pull request that was merged by rebase looks the same."""


class Origin(Struct, frozen=True, array_like=True):
    """The commit that first wrote some lines, and what is declared about them."""

    commit: str
    date: str
    """This is the author date in UTC, as YYYY-MM-DD."""
    agent: str | None = None
    model: str | None = None
    before_ai: bool = False
    """Only an audit knows this and the arrival."""
    arrival: Arrival | None = None


class Rarity(Struct, frozen=True):
    """One in this many of people's changes scores as high."""

    one_in: int
    is_bound: bool
    """The truth may be rarer than the model's sample can show."""


class Group(Struct, frozen=True, array_like=True):
    """A run of new lines. `score` comes from the code alone, and `status` adds everything else."""

    path: str
    language: str
    ranges: tuple[Range, ...]
    lines: int
    """Blank lines are not counted."""
    score: float
    flagged: bool = False
    status: Status = Status.CLEAR
    evidence: Evidence | None = None
    passage: Passage | None = None
    curvature: Curvature | None = None
    origin: Origin | None = None
    """In an audit all its lines share this. In a change of several commits, most of them do."""
    rarity: Rarity | None = None
    tipped_by: str | None = None
    """In an audit, these two say of a flagged group's origin what a scan says of a change."""

    @property
    def start_line(self) -> int:
        return self.ranges[0][0]

    @property
    def end_line(self) -> int:
        return self.ranges[-1][1]


class Rule(Struct, frozen=True):
    """All that reports need to know about one kind of finding."""

    id: str
    kind: str
    """The JSON report lists violations under this short name."""
    title: str
    description: str
    help: str
    rejection: str
    """This says why the policy fails, with `{}` for the places."""
    yields_to_declaration: bool = False


class Standing(StrEnum):
    ADVICE = "advice"
    VIOLATION = "violation"


class Finding(Struct, frozen=True):
    """One about scored code unpacks into its group and the evidence."""

    rule: Rule
    status: Standing
    message: str
    path: str | None = None
    group: Group | None = None
    detail: str = ""
    remedies: tuple[str, ...] = ()
    """These sentences tell the author of a rejected change what to do."""
    commits: tuple[str, ...] = ()
    """These commits of the change gave rise to it, or to the findings of its rule beside it."""

    def __iter__(self) -> Iterator[Group | Evidence | None]:
        return iter((self.group, self.evidence))

    @property
    def kind(self) -> str:
        return self.rule.kind

    @property
    def evidence(self) -> Evidence | None:
        return self.group.evidence if self.group else None

    @property
    def region(self) -> Range:
        return self.evidence.region if self.evidence else (1, 1)

    @property
    def score(self) -> float:
        """A finding that rests on no score is certain."""
        return self.group.score if self.group else 1.0

    @property
    def fingerprint(self) -> str:
        return self.evidence.fingerprint if self.evidence else f"{self.rule.id} {self.detail}"
