"""CODEOWNERS, as GitHub and GitLab read it."""

import re

from codeaudit.plumbing.patterns import Patterns, is_valid
from codeaudit.plumbing.text import split_lines

OWNERS_FILES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")

_SECTION = re.compile(r"\^?\[[^\]]+\](?:\[\d+\])?(\s.*|)")
_WORD = re.compile(r"(?:\\.|\S)+")
_COMMENT = re.compile(r"(?:^|\s)#.*")


class CodeOwners:
    def __init__(self, text: str) -> None:
        self._sections: list[list[tuple[Patterns, list[str]]]] = [[]]
        default: list[str] = []
        for line in split_lines(text):
            line = _COMMENT.sub("", line).strip()
            if section := _SECTION.fullmatch(line):
                self._sections.append([])
                default = section[1].split()
            elif line:
                pattern, *names = _WORD.findall(line)
                if is_valid(pattern):
                    self._sections[-1].append((Patterns((pattern,)), names or default))

    def of(self, path: str) -> tuple[str, ...]:
        """In each section, the last rule that matches counts."""
        found: list[str] = []
        for rules in self._sections:
            found += next((names for match, names in reversed(rules) if _owns(match, path)), [])
        return tuple(dict.fromkeys(found))


def _owns(match: Patterns, path: str) -> bool:
    # Unlike in .gitignore, `docs/*` stops short of the folders in docs.
    (pattern,) = match
    if pattern.endswith("/*") and "**" not in pattern:
        return match(path) and path.count("/") == pattern.lstrip("/").count("/")
    return match(path)
