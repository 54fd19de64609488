"""Score what a change adds to a file that was past a limit already, and so cannot be rejected."""

from itertools import chain

from codeaudit.core.changes import SkipReason
from codeaudit.diffs.sources import Source, code_in
from codeaudit.languages.registry import language_of
from codeaudit.languages.skips import (
    MAX_FILE_BYTES,
    MAX_LINE_LENGTH,
    looks_generated,
    reason_unscorable,
)
from codeaudit.plumbing.text import split_lines

MAX_SALVAGED_BYTES = 100_000_000

_CONTEXT_LINES = 100
# With more such lines than this, a file is truly binary, such as a video named .ts.
_MAX_BINARY_LINES = 10


def salvage(path: str, old: str, new: str) -> tuple[str, Source] | None:
    """Return both sides with the lines emptied that cannot be parsed. Line numbers stay."""
    language = language_of(path, new)
    if not language:
        return None
    before, after = (split_lines(code_in(path, side)) for side in (old, new))
    is_binary = reason_unscorable(new) is SkipReason.BINARY
    unfit = {
        line
        for line in chain(before, after)
        if len(line) > MAX_LINE_LENGTH or (is_binary and reason_unscorable(line))
    }
    if is_binary and len(unfit) > _MAX_BINARY_LINES:
        return None
    before, after = (["" if line in unfit else line for line in side] for side in (before, after))
    if looks_generated(language, "\n".join(before)):
        return None
    if sum(map(len, after)) + len(after) > MAX_FILE_BYTES:
        whole, after = set(after), _near_edits(after, set(before))
        # Lines that are kept only as context must not come out as new.
        shown = set(after)
        before = [line if line in shown or line not in whole else "" for line in before]
    old, new = ("".join(f"{line}\n" for line in lines) for lines in (before, after))
    if len(new) > MAX_FILE_BYTES or reason_unscorable(new):
        return None
    return old, Source(language, new)


def _near_edits(lines: list[str], unchanged: set[str]) -> list[str]:
    kept = [""] * len(lines)
    for row, line in enumerate(lines):
        if line not in unchanged:
            near = slice(max(row - _CONTEXT_LINES, 0), row + _CONTEXT_LINES)
            kept[near] = lines[near]
    return kept
