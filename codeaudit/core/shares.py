"""How lines divide by origin: for a file, a tree or a month."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from codeaudit.core.changes import Range

Key = TypeVar("Key", bound=str)


class Lines(NamedTuple):
    """Lines that are not blank. Each is counted in exactly one field."""

    declared: int = 0
    inferred: int = 0
    """Flagged, and not declared; also where a baseline accepts them."""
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
    """Ordered by name."""
    grouped: dict[Key, list[Lines]] = {}
    for key, lines in parts:
        grouped.setdefault(key, []).append(lines)
    return {key: total(grouped[key]) for key in sorted(grouped)}


class Estimate(NamedTuple):
    """The AI-written share of the scored lines, declared ones included, and its 90% interval."""

    share: float = 0.0
    low: float = 0.0
    high: float = 0.0


@dataclass(slots=True)
class FileShare:
    language: str | None
    lines: Lines
    owners: tuple[str, ...] = ()
    declared: tuple[Range, ...] = ()


@dataclass(frozen=True, slots=True)
class Review:
    """A file in the review queue."""

    path: str
    topics: tuple[str, ...]
    is_test: bool
    lines: int
    """Of its findings."""
    rank: int
    """Of its most pressing topic: the lowest comes first."""

    @property
    def order(self) -> tuple[bool, int, int, str]:
        return self.is_test, self.rank, -self.lines, self.path


@dataclass(slots=True)
class Summary:
    """What an audit adds to the result for a tree."""

    files: dict[str, FileShare]
    estimate: Estimate = field(default_factory=Estimate)
    queue: list[Review] = field(default_factory=list)
    trend: dict[str, Lines] = field(default_factory=dict)
    sources: dict[str, str] = field(default_factory=dict)
    """The text of some files, for a report that shows it."""
    fingerprints: dict[str, list[str]] = field(default_factory=dict)
    """By path, for a baseline that is to be saved."""

    @property
    def lines(self) -> Lines:
        return total(file.lines for file in self.files.values())

    @property
    def directories(self) -> dict[str, Lines]:
        """Each with everything below it."""
        own = total_by((path.rpartition("/")[0], file.lines) for path, file in self.files.items())
        return total_by((above, lines) for name, lines in own.items() for above in _upwards(name))

    @property
    def languages(self) -> dict[str, Lines]:
        return total_by((file.language or "other", file.lines) for file in self.files.values())

    @property
    def owners(self) -> dict[str, Lines]:
        return total_by((name, file.lines) for file in self.files.values() for name in file.owners)


def _upwards(directory: str) -> Iterator[str]:
    while directory:
        yield directory
        directory = directory.rpartition("/")[0]
