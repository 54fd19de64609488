"""`codeaudit: ignore REASON` comments."""

import re
from collections.abc import Iterator, Sequence

from codeaudit.core.changes import FileChange, to_lines
from codeaudit.core.results import Group, Status
from codeaudit.diffs.sources import code_in
from codeaudit.git.hunks import kept_lines
from codeaudit.git.snapshot import Snapshot
from codeaudit.plumbing.text import decode, split_lines

_COMMENT = re.compile(r"(?:#|//|\*)[ \t]?codeaudit: ?ignore\b(.*)")
# Room for a decorator and a signature between the comment and the changed lines.
_LINES_ABOVE = 3


def apply_ignores(
    file: FileChange, groups: Sequence[Group], target: Snapshot | None = None
) -> Iterator[str]:
    """Silence one group a comment, and yield notices. With a target, only its comments count."""
    if "codeaudit:" not in file.text:
        return
    found = ((n, _COMMENT.search(line)) for n, line in enumerate(split_lines(file.text), 1))
    reasons = {number: match[1] for number, match in found if match}
    added = set(to_lines(file.added))
    trusted = _kept_from(target, file) if target and reasons else reasons
    for line, reason in reasons.items():
        findings = (group for group in groups if group.status is Status.UNDECLARED)
        group = next((group for group in findings if _applies(line, group)), None)
        if not group and line not in added:
            continue
        comment = f"The ignore comment at {file.path}:{line}"
        if not any(map(str.isalnum, reason)):
            yield f"{comment} gives no reason, so it does not count."
        elif line not in trusted:
            yield f"{comment} comes with this change, so it counts only once merged."
        elif group:
            group.status = Status.IGNORED
            yield f"{comment} sets a finding aside: {reason.strip(' :-*/')[:200]}"


def _applies(line: int, group: Group) -> bool:
    return any(first - _LINES_ABOVE <= line <= last for first, last in group.ranges)


def _kept_from(target: Snapshot, file: FileChange) -> dict[int, int]:
    """By position, since a comment moved onto new code is as good as a new one."""
    before = target.read(file.path).get(file.path, b"")
    return kept_lines(code_in(file.path, decode(before)), file.text)
