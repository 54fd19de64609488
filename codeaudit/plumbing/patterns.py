"""Sets of paths, written as in .gitignore."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


@dataclass(frozen=True, slots=True)
class Patterns:
    lines: tuple[str, ...] = ()

    def __call__(self, path: str) -> bool:
        return bool(self.lines) and _compile(self.lines).match_file(path)

    @classmethod
    def checked(cls, lines: Sequence[str]) -> "Patterns":
        """Raises `ValueError` for a malformed pattern."""
        if lines:
            _compile(tuple(lines))
        return cls(tuple(lines))


def is_valid(pattern: str) -> bool:
    """Git matches nothing with a malformed pattern, where pathspec raises."""
    try:
        Patterns.checked([pattern])
    except (ValueError, re.error):
        return False
    return True


@cache
def _compile(lines: tuple[str, ...]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(lines)
