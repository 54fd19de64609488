"""What a change adds: the input of every scan."""

from collections.abc import Iterable, Iterator
from enum import StrEnum

from msgspec import Struct

Range = tuple[int, int]
"""A range names its first and its last line, counted from 1."""

MIN_CHANGE_LINES = 10
"""Fewer lines than this, not counting blank ones, are not judged: at most they are a touch-up."""


class SkipReason(StrEnum):
    UNSUPPORTED = "unsupported"
    EXCLUDED = "excluded"
    VENDORED = "vendored"
    GENERATED = "generated"
    SYMLINK = "symlink"
    SUBMODULE = "submodule"
    BINARY = "binary"
    OVERSIZED = "oversized"
    LONG_LINE = "long-line"
    TOO_DEEP = "too-deep"
    MALFORMED = "malformed"
    TOO_MANY_FILES = "too-many-files"
    TIME_BUDGET = "time-budget"


UNSCORABLE = (
    SkipReason.BINARY,
    SkipReason.OVERSIZED,
    SkipReason.LONG_LINE,
    SkipReason.TOO_DEEP,
    SkipReason.MALFORMED,
    SkipReason.TOO_MANY_FILES,
)
"""Source that is skipped for one of these reasons could hide code from a gate."""


class Skipped(Struct, frozen=True):
    path: str
    reason: SkipReason
    as_before: bool = False
    """The file could not be scored before the change either."""
    is_source: bool = True
    """It is false for a document, an image or data."""
    language: str | None = None
    """For the project's own code in an unsupported language, this names it in words."""
    lines: int = 0
    """This counts the new lines in that language."""


class FileChange(Struct, frozen=True):
    """A file's new text, with LF line ends, and the lines of it that are new code."""

    path: str
    language: str
    text: str
    added: tuple[Range, ...]
    commits: tuple[tuple[Range, str], ...] = ()
    """Each run of lines has the commit that wrote it, where a range of commits was traced."""

    @classmethod
    def whole(cls, path: str, language: str, text: str) -> "FileChange":
        return cls(path, language, text, ((1, text.count("\n")),) if text else ())


class Change(Struct, frozen=True):
    files: list[FileChange] = []
    skipped: list[Skipped] = []
    paths: list[str] = []
    """These include the paths that a deletion or a rename removes."""


def to_ranges(lines: Iterable[int]) -> tuple[Range, ...]:
    """Join ascending line numbers into ranges."""
    ranges: list[Range] = []
    for line in lines:
        if ranges and ranges[-1][1] == line - 1:
            ranges[-1] = (ranges[-1][0], line)
        else:
            ranges.append((line, line))
    return tuple(ranges)


def to_lines(ranges: Iterable[Range]) -> Iterator[int]:
    for first, last in ranges:
        yield from range(first, last + 1)
