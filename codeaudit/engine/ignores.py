"""`codeaudit: ignore REASON` comments."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from codeaudit.core.changes import FileChange, to_lines, to_ranges
from codeaudit.core.findings import Group, Status
from codeaudit.diffs.sources import code_in
from codeaudit.git.hunks import kept_lines
from codeaudit.git.snapshot import Snapshot
from codeaudit.plumbing.text import decode

_MARKER = r"(?:#|//|\*)[ \t]?codeaudit: ?ignore(?![A-Za-z0-9_])"
# This leaves room for a decorator and a signature between the comment and the changed lines.
_LINES_ABOVE = 3


class IgnoreComment(Struct, frozen=True):
    line: int
    reason: str
    is_added: bool
    is_trusted: bool

    @property
    def has_reason(self) -> bool:
        return any(map(str.isalnum, self.reason))


def find_ignores(file: FileChange, target: Snapshot | None = None) -> list[IgnoreComment]:
    """With a target, only the comments that it already has are trusted."""
    if "codeaudit:" not in file.text or not (reasons := dict(_comments(file))):
        return []
    trusted, added = set(reasons), set(to_lines(file.added))
    if target:
        # This goes by position, since a comment moved onto new code is as good as a new one.
        before = decode(target.read(file.path).get(file.path, b""))
        trusted = set(kept_lines(code_in(file.path, before), file.text))
    return [IgnoreComment(n, reason, n in added, n in trusted) for n, reason in reasons.items()]


def _comments(file: FileChange) -> Iterator[tuple[int, str]]:
    """Yield the line and the reason of each marker in a comment, and of none in a string."""
    from codeaudit.languages.grammar import Role
    from codeaudit.languages.parsing import TooDeepError, parse

    lines = file.text.split("\n")
    if not (marked := [n for n, line in enumerate(lines, 1) if re.search(_MARKER, line)]):
        return
    try:
        parsed = parse(replace(file, added=to_ranges(marked)))
    except TooDeepError:
        return
    # The grammar's roles, unlike the parse's, do not count a docstring as a comment.
    is_comment = parsed.grammar.roles[parsed.kinds] == Role.COMMENT
    starts, ends = parsed.starts[is_comment], parsed.ends[is_comment]
    for number in marked:
        line, (start, end) = lines[number - 1], parsed.line_starts[number - 1 : number + 1]
        # Parsing folds letters, so the parse gives the marker's place and the line its reason.
        placed = re.finditer(_MARKER.encode(), parsed.source[start:end].tobytes())
        for written, marker in zip(re.finditer(_MARKER, line), placed, strict=False):
            if ((starts < start + marker.end()) & (start + marker.end() <= ends)).any():
                yield number, line[written.end() :].strip(" :-*/")[:200]
                break


def apply_ignores(
    path: str, groups: Sequence[Group], comments: Sequence[IgnoreComment]
) -> tuple[list[Group], list[str]]:
    """Each comment silences one group. Return the groups, and a notice for each comment."""
    groups, notices = list(groups), []
    for comment in comments:
        place = next((at for at, group in enumerate(groups) if _silences(comment, group)), None)
        if place is None and not comment.is_added:
            continue
        name = f"The ignore comment at {path}:{comment.line}"
        if not comment.has_reason:
            notices.append(f"{name} gives no reason, so it does not count.")
        elif not comment.is_trusted:
            notices.append(f"{name} comes with this change, so it counts only once merged.")
        elif place is not None:
            groups[place] = replace(groups[place], status=Status.IGNORED)
            notices.append(f"{name} sets a finding aside: {comment.reason}")
    return groups, notices


def _silences(comment: IgnoreComment, group: Group) -> bool:
    is_near = any(first - _LINES_ABOVE <= comment.line <= last for first, last in group.ranges)
    return is_near and group.status is Status.UNDECLARED
