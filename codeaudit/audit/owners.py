"""CODEOWNERS, as GitHub or GitLab reads it."""

import re
from collections.abc import Collection

from codeaudit.plumbing.patterns import Patterns, is_valid
from codeaudit.plumbing.text import split_lines

OWNERS_FILES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")

_SECTION = re.compile(r"\^?\[([^\]]+)\](?:\[\d+\])?(\s.*|)")
_WORD = re.compile(r"(?:\\.|\S)+")
_COMMENT = re.compile(r"(?:^|\s)#.*")
_BRACKET = re.compile(r"\\?([\[\]])")

Rule = tuple[Patterns, list[str] | None]
"""A rule that excludes its files from a section has None for their owners."""


class CodeOwners:
    def __init__(self, text: str, paths: Collection[str] = ()) -> None:
        """The tree's `paths` tell which forge reads the file."""
        lines = [line for own in split_lines(text) if (line := _COMMENT.sub("", own).strip())]
        on_gitlab = _is_for_gitlab(lines, paths)
        self._sections: dict[str, list[Rule]] = {}
        name, default = "", list[str]()
        for line in lines:
            if on_gitlab and (section := _SECTION.fullmatch(line)):
                name, default = section[1].lower(), section[2].split()
                continue
            pattern, *names = _WORD.findall(line)
            excludes = pattern.startswith("!")
            pattern = _for_gitlab(pattern[excludes:]) if on_gitlab else _for_github(pattern)
            if is_valid(pattern) and (on_gitlab or not excludes):
                rule = (Patterns((pattern,)), None if excludes else names or default)
                self._sections.setdefault(name, []).append(rule)

    def of(self, path: str) -> tuple[str, ...]:
        """In each section the last rule that matches counts, unless any excludes the file."""
        found: list[str] = []
        for rules in self._sections.values():
            if not any(names is None and _owns(match, path) for match, names in rules):
                last = (names or [] for match, names in reversed(rules) if _owns(match, path))
                found += next(last, [])
        return tuple(dict.fromkeys(found))


def _is_for_gitlab(lines: list[str], paths: Collection[str]) -> bool:
    if OWNERS_FILES[0] in paths:
        return False
    has_its_syntax = any(line.startswith("!") or _SECTION.fullmatch(line) for line in lines)
    return has_its_syntax or OWNERS_FILES[-1] in paths or ".gitlab-ci.yml" in paths


def _for_github(pattern: str) -> str:
    """Brackets are no range there, and so can name a folder such as `[slug]`."""
    return _BRACKET.sub(r"\\\1", pattern)


def _for_gitlab(pattern: str) -> str:
    """A relative path matches at any depth there."""
    return pattern if pattern.startswith(("/", "**/")) or "/" not in pattern else f"**/{pattern}"


def _owns(match: Patterns, path: str) -> bool:
    # Unlike in .gitignore, `docs/*` stops short of the folders in docs.
    (pattern,) = match
    if not pattern.endswith("/*") or "**" in pattern.removeprefix("**/"):
        return match(path)
    depth = pattern.removeprefix("**/").lstrip("/").count("/") + 1
    if pattern.startswith("**/"):
        path = "/".join(path.split("/")[-depth:])
    return path.count("/") + 1 == depth and match(path)
