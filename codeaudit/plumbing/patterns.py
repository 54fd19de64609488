"""Sets of paths, written as in .gitignore."""

import re
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


class Patterns(tuple[str, ...]):
    def __call__(self, path: str) -> bool:
        return bool(self) and _compile(self).match_file(path)


def is_valid(pattern: str) -> bool:
    """Git matches nothing with a malformed pattern, where pathspec raises."""
    try:
        _compile((pattern,))
    except (ValueError, re.error):
        return False
    return True


@cache
def _compile(lines: tuple[str, ...]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(lines)
