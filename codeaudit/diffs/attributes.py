"""`linguist-generated` and `linguist-vendored`, from a revision that the change cannot edit."""

import re
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import accumulate

from codeaudit.core.changes import SkipReason
from codeaudit.plumbing.text import decode, split_lines

MAX_ATTRIBUTES_BYTES = 1_000_000
_REASONS = {"linguist-generated": SkipReason.GENERATED, "linguist-vendored": SkipReason.VENDORED}
_LINE = r'[ \t]*(?:"((?:[^"\\]|\\.)*)"|([^ \t#][^ \t]*))(.*)'
_MACRO = "[attr]"
_CLASSES = {"alnum": "a-zA-Z0-9", "alpha": "a-zA-Z", "digit": "0-9", "lower": "a-z"}
_CLASSES |= {"space": " \t", "blank": " \t", "upper": "A-Z", "xdigit": "a-fA-F0-9"}

_Setting = tuple[str, bool | None]
"""An attribute, and whether it is set. None, from `!name`, takes back what earlier lines said."""


def _folders(path: str) -> Iterator[str]:
    """The folders above a path, from the top down, each empty or ending in a slash."""
    return accumulate((f"{name}/" for name in path.split("/")[:-1]), initial="")


def attribute_files(paths: Iterable[str]) -> set[str]:
    """The files that could hold attributes for these paths."""
    parents = {path[: path.rfind("/") + 1] for path in paths}
    return {f"{folder}.gitattributes" for parent in parents for folder in _folders(parent)}


def marks(path: str, files: Mapping[str, bytes]) -> dict[SkipReason, bool]:
    """Which of the two attributes are set, or expressly unset, for a path. The last rule wins."""
    contents = {folder: files.get(f"{folder}.gitattributes", b"") for folder in _folders(path)}
    if not any(b"linguist-" in content for content in contents.values()):
        return {}
    # Git takes macros only from the file at the top.
    macros = _read(contents[""])[1]
    pending = [
        setting
        for folder, content in contents.items()
        for globs, settings in _read(content)[0]
        if _matches(globs, _bytewise(path[len(folder) :]).split("/"))
        for setting in settings
    ]
    found: dict[str, bool | None] = {}
    while pending:
        name, is_set = pending.pop()
        if name not in found:
            found[name] = is_set
            pending += macros.get(name, ()) if is_set else ()
    return {reason: it for name, reason in _REASONS.items() if (it := found.get(name)) is not None}


@lru_cache(maxsize=256)
def _read(
    content: bytes,
) -> tuple[list[tuple[list[str], list[_Setting]]], dict[str, list[_Setting]]]:
    """A file's rules, each with one glob for every part of a path, and its macros."""
    rules, macros = [], {}
    lines = split_lines(_bytewise(decode(content)))
    for line in filter(None, (re.match(_LINE, line) for line in lines)):
        pattern = line[2] or _unquote(line[1])
        settings = [_setting(word) for word in line[3].split()]
        if pattern.startswith(_MACRO):
            macros[pattern.removeprefix(_MACRO)] = settings
        elif not pattern.startswith("!"):
            anchored = pattern.removeprefix("/") if "/" in pattern else f"**/{pattern}"
            rules.append((_for_fnmatch(anchored).split("/"), settings))
    return rules, macros


def _setting(word: str) -> _Setting:
    name, _, value = word.lstrip("-!").partition("=")
    return name, None if word[0] == "!" else word[0] != "-" and value != "false"


def _bytewise(text: str) -> str:
    """One character for each byte, since that is what a wildcard or an escape means to git."""
    return text.encode(errors="surrogateescape").decode("latin-1")


def _unquote(quoted: str) -> str:
    def unescape(escape: re.Match[str]) -> str:
        return chr(int(escape[1], 8)) if escape[1] else escape[2].replace("t", "\t")

    return re.sub(r"\\(?:([0-3][0-7]{2})|(.))", unescape, quoted)


def _for_fnmatch(pattern: str) -> str:
    def respell(found: re.Match[str]) -> str:
        if escaped := found[1]:
            return f"[{escaped}]" if escaped in "*?[" else escaped
        return _CLASSES.get(found[2], "") if found[2] else "[!"

    return re.sub(r"\\(.)|\[:(\w+):\]|\[\^", respell, pattern)


def _matches(globs: list[str], parts: list[str]) -> bool:
    """Unlike in .gitignore, a pattern that names a folder does not reach the files in it."""
    if globs[-1] == "**":
        globs = [*globs, "*"]
    if not fnmatchcase(parts[-1], globs[-1]):
        return False
    reached = {0}
    for glob in globs:
        if glob == "**" and reached:
            reached = set(range(min(reached), len(parts)))
        else:
            reached = {at + 1 for at in reached if at < len(parts) and fnmatchcase(parts[at], glob)}
    return len(parts) in reached
