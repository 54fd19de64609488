"""`linguist-generated` and `linguist-vendored`, from a revision that the change cannot edit."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache

from codeaudit.core.changes import SkipReason
from codeaudit.plumbing.patterns import Patterns, is_valid
from codeaudit.plumbing.text import decode, split_lines

MAX_ATTRIBUTES_BYTES = 1_000_000
_REASONS = {"linguist-generated": SkipReason.GENERATED, "linguist-vendored": SkipReason.VENDORED}


def _folders(path: str) -> Iterator[str]:
    """The folders above a path, from the top down, each empty or ending in a slash."""
    yield ""
    yield from (path[: index + 1] for index, character in enumerate(path) if character == "/")


def attribute_files(paths: Iterable[str]) -> set[str]:
    """The files that could hold attributes for these paths."""
    parents = {path[: path.rfind("/") + 1] for path in paths}
    return {f"{folder}.gitattributes" for parent in parents for folder in _folders(parent)}


def marks(path: str, files: Mapping[str, bytes]) -> dict[SkipReason, bool]:
    """Which of the two attributes are set, or expressly unset, for a path. The last rule wins."""
    found = {}
    for folder in _folders(path) if files else ():
        for pattern, reason, is_set in _rules(files.get(f"{folder}.gitattributes", b"")):
            if pattern(path[len(folder) :]):
                found[reason] = is_set
    return found


@lru_cache(maxsize=256)
def _rules(content: bytes) -> list[tuple[Patterns, SkipReason, bool]]:
    if b"linguist-" not in content:
        return []
    rules = []
    for line in split_lines(decode(content)):
        pattern, *settings = line.split() or [""]
        for setting in settings:
            name, _, value = setting.lstrip("-!").partition("=")
            if name in _REASONS and not pattern.startswith(("#", "!")) and is_valid(pattern):
                is_set = setting[0] not in "-!" and value != "false"
                rules.append((Patterns((pattern,)), _REASONS[name], is_set))
    return rules
