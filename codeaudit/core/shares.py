"""How lines divide by origin: for a file, a tree or a month."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeVar

from msgspec import Struct

from codeaudit.core.changes import Range
from codeaudit.core.findings import Arrival, Group, Status

Key = TypeVar("Key", bound=str)

_FIELDS = {
    Status.DECLARED: 0,
    Status.UNDECLARED: 1,
    Status.BASELINED: 1,
    Status.IGNORED: 2,
    Status.CLEAR: 3,
}


class Lines(NamedTuple):
    """Lines that are not blank. Each is counted in exactly one field."""

    declared: int = 0
    inferred: int = 0
    """These are flagged and not declared, whether or not a baseline accepts them."""
    ignored: int = 0
    no_signal: int = 0
    not_scored: int = 0

    @property
    def scored(self) -> int:
        return sum(self) - self.not_scored

    def share(self, lines: float) -> float:
        return lines / self.scored if self.scored else 0.0


def total(parts: Iterable[Lines]) -> Lines:
    return Lines(*map(sum, zip(*parts, strict=True)))


def total_by(parts: Iterable[tuple[Key, Lines]]) -> dict[Key, Lines]:
    grouped: dict[Key, list[Lines]] = {}
    for key, lines in parts:
        grouped.setdefault(key, []).append(lines)
    return {key: total(grouped[key]) for key in sorted(grouped)}


class Estimate(NamedTuple):
    """The AI-written share of the scored lines, declared ones included, and its 90% interval."""

    share: float = 0.0
    low: float = 0.0
    high: float = 0.0


class FileShare(Struct, frozen=True):
    language: str | None
    lines: Lines
    owners: tuple[str, ...] = ()
    declared: tuple[Range, ...] = ()
    before_ai: int = 0
    """These are the lines without a signal that are older than coding assistants."""


class AgentShare(Struct, frozen=True):
    """The declared lines of a tree that one agent wrote with one model in one month."""

    agent: str
    model: str | None
    month: str
    """It is empty where the lines have no history."""
    lines: int


class AgentFile(Struct, frozen=True):
    """A file that instructs or configures an agent. It declares nothing."""

    path: str
    agent: str | None
    """Several agents read some files, such as AGENTS.md."""
    date: str | None
    """This is when the path first appeared, as YYYY-MM-DD."""


class Review(Struct, frozen=True):
    """A file in the review queue."""

    path: str
    topics: tuple[str, ...]
    is_test: bool
    lines: int
    """Only the lines of its findings count."""
    rank: int
    """The file with the most pressing topic has the lowest rank."""
    declared: int = 0
    """Declared lines need review too."""
    ranges: tuple[Range, ...] = ()
    """These hold the lines of both kinds."""

    @property
    def order(self) -> tuple[bool, int, int, str]:
        return self.is_test, self.rank, -self.lines - self.declared, self.path


class Summary(Struct, frozen=True):
    """What an audit adds to the result for a tree."""

    files: dict[str, FileShare]
    estimate: Estimate = Estimate()
    queue: list[Review] = []
    trend: dict[str, Lines] = {}
    sources: dict[str, str] = {}
    """A report that shows source finds the text of some files here."""
    months: dict[str, Lines] = {}
    """These are the tree's own lines by the month of their origin, unlike `trend`."""
    arrivals: dict[Arrival, Lines] = {}
    agents: list[AgentShare] = []
    """They add up to the declared lines."""
    agent_files: list[AgentFile] = []
    without_history: int = 0
    """So many scored lines have no origin, and each of their groups was judged for itself."""

    @property
    def before_ai(self) -> int:
        return sum(file.before_ai for file in self.files.values())

    @property
    def lines(self) -> Lines:
        return total(file.lines for file in self.files.values())

    @property
    def directories(self) -> dict[str, Lines]:
        """Each directory includes everything below it."""
        own = total_by((path.rpartition("/")[0], file.lines) for path, file in self.files.items())
        return total_by((above, lines) for name, lines in own.items() for above in _upwards(name))

    @property
    def languages(self) -> dict[str, Lines]:
        return total_by((file.language or "other", file.lines) for file in self.files.values())

    @property
    def owners(self) -> dict[str, Lines]:
        return total_by((name, file.lines) for file in self.files.values() for name in file.owners)


def count_lines(groups: Iterable[Group], unscored: int = 0) -> Lines:
    counts = [0, 0, 0, 0, unscored]
    for group in groups:
        counts[_FIELDS[group.status]] += group.lines
    return Lines(*counts)


def _upwards(directory: str) -> Iterator[str]:
    while directory:
        yield directory
        directory = directory.rpartition("/")[0]
