"""Line diffs by git's own algorithm, so that our lines are the ones a pull request shows.

The texts are compared as scratch files, away from any repository. No config, attribute or
encoding can hide a line there, and one process serves any number of files.
"""

import os
import re
from collections.abc import Iterable, Sequence

from msgspec import Struct

from codeaudit.git.repository import GitError, run_git
from codeaudit.plumbing.scratch import scratch_folder
from codeaudit.plumbing.sequences import unique

_HEADER = re.compile(rb"\n(?:\+\+\+ b/new/(\d+)\n)?@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")


class Hunk(Struct, frozen=True):
    """Rows counted from 0."""

    removed: range
    added: range


def diff_texts(pairs: Sequence[tuple[str, str]]) -> list[list[Hunk]]:
    # A sweep makes the same edit in many files.
    compared = unique((old, new) for old, new in pairs if old and new and old != new)
    headers: list[list[list[bytes]]] = [[] for _ in compared]
    index = 0
    for name, *header in _HEADER.findall(_run_diff(compared)) if compared else ():
        headers[index := int(name or index)].append(header)
    if not all(headers):
        raise GitError("git diff failed: it found no difference between files that differ")
    found = {pair: to_hunks(hunk_table(its)) for pair, its in zip(compared, headers, strict=True)}
    return [found.get(pair) or _replacement(*pair) for pair in pairs]


def _replacement(old: str, new: str) -> list[Hunk]:
    return [] if old == new else [Hunk(range(old.count("\n")), range(new.count("\n")))]


def kept_lines(old: str, new: str) -> dict[int, int]:
    """For each line of `new` that stayed in its place, its number in `old`."""
    (hunks,) = diff_texts([(old, new)])
    removed = {row for hunk in hunks for row in hunk.removed}
    added = {row for hunk in hunks for row in hunk.added}
    before = (row + 1 for row in range(old.count("\n")) if row not in removed)
    after = (row + 1 for row in range(new.count("\n")) if row not in added)
    return dict(zip(after, before, strict=True))


def _run_diff(pairs: list[tuple[str, str]]) -> bytes:
    with scratch_folder() as scratch:
        for side, folder in enumerate((scratch / "old", scratch / "new")):
            folder.mkdir()
            for index, texts in enumerate(pairs):
                (folder / str(index)).write_bytes(texts[side].encode())
        isolated = {
            "GIT_DIR": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_COUNT": "0",
            "GIT_CONFIG_PARAMETERS": "",
            "HOME": str(scratch),
            "XDG_CONFIG_HOME": str(scratch),
        }
        options = ("--no-index", "--no-ext-diff", "--no-renames", "--text", "-U0")
        # Other markers than + and - keep a source line from passing for a header.
        markers = ("--output-indicator-new=>", "--output-indicator-old=<")
        return run_git(scratch, "diff", *options, *markers, "old", "new", env=isolated, accept=(1,))


def hunk_table(headers: Iterable[Sequence[bytes]]) -> list[int]:
    """For each header in turn, list where its removed and added rows start and stop."""
    table: list[int] = []
    for old, removed, new, added in headers:
        # Git leaves out a count of one, and numbers an empty side by the line before it.
        old_start, new_start = int(old) - (removed != b"0"), int(new) - (added != b"0")
        table += (old_start, old_start + int(removed or 1), new_start, new_start + int(added or 1))
    return table


def to_hunks(table: list[int]) -> list[Hunk]:
    sides = list(map(range, table[::2], table[1::2]))
    return list(map(Hunk, sides[::2], sides[1::2]))
