"""Tell new code from code that a change only moved, indented or reformatted."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby

from codeaudit.git.hunks import Hunk, diff_texts
from codeaudit.plumbing.text import split_lines

# What formatters add, drop or swap. A line without these is its skeleton.
_COSMETIC = str.maketrans("", "", " \t\f\v\r\"'`,;()\\")
# A shorter match, such as a lone `return None`, is a coincidence.
_MIN_MATCH = 20
# How far from its hunk, in skeleton characters, a rewrapped line is looked for.
_REACH = 3_000

Comparison = Sequence[tuple[str, str]]
"""The old and new text of each file in one change."""


def new_lines(comparisons: Sequence[Comparison]) -> list[list[list[int]]]:
    """For each file of each comparison, the numbers of the lines that are new code."""
    hunks = iter(diff_texts([pair for comparison in comparisons for pair in comparison]))
    return [
        _new_in_change(comparison, [next(hunks) for _ in comparison]) for comparison in comparisons
    ]


def _new_in_change(pairs: Comparison, hunks: list[list[Hunk]]) -> list[list[int]]:
    removed = [
        _skeletons(old, [hunk.removed for hunk in its_hunks])
        for (old, _), its_hunks in zip(pairs, hunks, strict=True)
    ]
    moved = {line for file in removed for hunk in file for line in hunk}
    return [
        list(_new_in_file(new, its_hunks, its_removed, moved))
        for (_, new), its_hunks, its_removed in zip(pairs, hunks, removed, strict=True)
    ]


def _skeletons(text: str, spans: list[range]) -> list[list[str]]:
    lines = split_lines(text) if any(spans) else []
    return [_skeleton(lines[span.start : span.stop]) if span else [] for span in spans]


def _skeleton(lines: list[str]) -> list[str]:
    # Formatters also change the case of number literals, and the order of string prefixes.
    return "\n".join(lines).lower().replace("br", "rb").translate(_COSMETIC).split("\n")


def _new_in_file(
    text: str, hunks: list[Hunk], removed: list[list[str]], moved: set[str]
) -> Iterator[int]:
    if not moved:
        yield from (row + 1 for hunk in hunks for row in hunk.added)
        return
    pieces = ["".join(lines) for lines in removed]
    flow = "".join(pieces)
    added = _skeletons(text, [hunk.added for hunk in hunks])
    positions = accumulate(map(len, pieces), initial=0)
    for hunk, lines, piece, position in zip(hunks, added, pieces, positions, strict=False):
        if "".join(lines) == piece:
            continue
        row = hunk.added.start
        known = _known(lines, moved, flow, position)
        for is_known, run in groupby(zip(known, lines, strict=True), key=lambda pair: pair[0]):
            matched = [line for _, line in run]
            whole_hunk = len(matched) == len(lines)
            if not (is_known and (whole_hunk or sum(map(len, matched)) >= _MIN_MATCH)):
                yield from range(row + 1, row + len(matched) + 1)
            row += len(matched)


def _known(lines: list[str], moved: set[str], flow: str, position: int) -> Iterator[bool]:
    """Whether each line was removed anywhere, or is part of the text removed near its hunk."""
    for line in lines:
        found = flow.find(line, position, position + _REACH + len(line))
        if found < 0:
            found = flow.find(line, max(0, position - _REACH), position + len(line))
        if found >= 0 and len(line) >= _MIN_MATCH:
            position = found
        yield found >= 0 or line in moved
