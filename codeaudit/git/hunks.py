"""Line diffs by git's own algorithm, so that our lines are the ones a pull request shows.

The texts are compared as scratch files, away from any repository. No config, attribute or
encoding can hide a line there, and one process serves any number of files.
"""

import os
import re
from collections.abc import Sequence

from msgspec import Struct

from codeaudit.git.repository import GitError, run_git
from codeaudit.plumbing.scratch import scratch_folder

_HEADER = re.compile(rb"\n(?:\+\+\+ b/new/(\d+)\n)?@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")


class Hunk(Struct, frozen=True):
    """Rows counted from 0."""

    removed: range
    added: range


def diff_texts(pairs: Sequence[tuple[str, str]]) -> list[list[Hunk]]:
    hunks: list[list[Hunk]] = [[] for _ in pairs]
    compared = []
    for index, (old, new) in enumerate(pairs):
        if old and new and old != new:
            compared.append(index)
        elif old != new:
            hunks[index].append(Hunk(range(old.count("\n")), range(new.count("\n"))))
    if compared:
        for match in _HEADER.finditer(_run_diff({index: pairs[index] for index in compared})):
            index = int(match[1]) if match[1] else index
            hunks[index].append(Hunk(hunk_rows(match[2], match[3]), hunk_rows(match[4], match[5])))
        if not all(hunks[index] for index in compared):
            raise GitError("git diff failed: it found no difference between files that differ")
    return hunks


def kept_lines(old: str, new: str) -> dict[int, int]:
    """For each line of `new` that stayed in its place, its number in `old`."""
    (hunks,) = diff_texts([(old, new)])
    removed = {row for hunk in hunks for row in hunk.removed}
    added = {row for hunk in hunks for row in hunk.added}
    before = (row + 1 for row in range(old.count("\n")) if row not in removed)
    after = (row + 1 for row in range(new.count("\n")) if row not in added)
    return dict(zip(after, before, strict=True))


def _run_diff(pairs: dict[int, tuple[str, str]]) -> bytes:
    with scratch_folder() as scratch:
        for side, folder in enumerate((scratch / "old", scratch / "new")):
            folder.mkdir()
            for index, texts in pairs.items():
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


def hunk_rows(first: bytes, count: bytes | None) -> range:
    length = 1 if count is None else int(count)
    start = int(first) - 1 if length else int(first)
    return range(start, start + length)
