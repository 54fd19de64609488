"""Tell new code from code that a change only moved, reformatted or touched up."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, groupby

import msgspec

from codeaudit.diffs.touchups import Rewrite, touched_up, without_notation
from codeaudit.git.hunks import Hunk, diff_texts
from codeaudit.plumbing.text import split_lines

# What formatters add, drop or swap. A line without these is its skeleton.
_COSMETIC = b" \t\f\v\r\"'`,;()\\"
# A shorter match, such as a lone `return None`, is a coincidence.
MIN_MATCH = 20
# How far from its hunk, in skeleton characters, a rewrapped line is looked for.
_REACH = 3_000
# An insertion of up to this many lines stops counting once the change has made it this often.
_ROUTINE_LINES, _ROUTINE_REPEATS = 3, 2
_IMPORT = r"(?:import|from|use|using|#include) [\w .,:*{}<>/@'\"-]{1,200};?|if TYPE_CHECKING:"

Comparison = Sequence[tuple[str, str]]
"""The old and new text of each file in one change."""


class FileDiff(msgspec.Struct, frozen=True):
    """One file of a change, hunk by hunk."""

    existed: bool
    hunks: list[Hunk]
    removed: list[list[str]]
    added: list[list[str]]


_Marks = list[list[bool]]
"""For each added line of each hunk of a file, whether its text was there before."""


def new_lines(comparisons: Sequence[Comparison]) -> list[list[list[int]]]:
    """For each file of each comparison, the numbers of the lines that are new code."""
    hunks = iter(diff_texts([pair for comparison in comparisons for pair in comparison]))
    return new_in_diffs([[read_diff(*pair, next(hunks)) for pair in its] for its in comparisons])


def new_in_diffs(changes: list[list[FileDiff]]) -> list[list[list[int]]]:
    moved = [_moved_lines(files) for files in changes]
    edited = touched_up(
        [list(map(_unexplained, *change)) for change in zip(changes, moved, strict=True)]
    )
    return list(map(_new_in_change, changes, moved, edited))


def read_diff(old: str, new: str, hunks: list[Hunk]) -> FileDiff:
    before, after = (split_lines(text) if hunks else [] for text in (old, new))
    return FileDiff(
        bool(old),
        hunks,
        [before[hunk.removed.start : hunk.removed.stop] for hunk in hunks],
        [after[hunk.added.start : hunk.added.stop] for hunk in hunks],
    )


def skeletons(lines: list[str]) -> list[str]:
    # Formatters also change the case of number literals, and the order of string prefixes.
    text = "\n".join(lines).lower().replace("br", "rb")
    # As bytes, since `str.translate` is many times slower.
    return text.encode().translate(None, _COSMETIC).decode().split("\n") if lines else []


def _moved_lines(files: list[FileDiff]) -> list[_Marks]:
    """Mark the lines that were moved or reformatted."""
    removed = [list(map(skeletons, file.removed)) for file in files]
    moved = {line for file in removed for hunk in file for line in hunk}
    if not moved:
        return [[[False] * len(lines) for lines in file.added] for file in files]
    marks = []
    for file, its_removed in zip(files, removed, strict=True):
        pieces = ["".join(lines) for lines in its_removed]
        flow = "".join(pieces)
        positions = accumulate(map(len, pieces), initial=0)
        hunks = zip(map(skeletons, file.added), pieces, positions, strict=False)
        marks.append(
            [
                [True] * len(lines)
                if "".join(lines) == piece
                else list(_known(lines, moved, flow, position))
                for lines, piece, position in hunks
            ]
        )
    return marks


def _known(lines: list[str], moved: set[str], flow: str, position: int) -> Iterator[bool]:
    """Whether each line was removed anywhere, or is part of the text removed near its hunk."""
    for line in lines:
        found = flow.find(line, position, position + _REACH + len(line))
        if found < 0:
            found = flow.find(line, max(0, position - _REACH), position + len(line))
        if found >= 0 and len(line) >= MIN_MATCH:
            position = found
        yield found >= 0 or line in moved


def _unexplained(file: FileDiff, moved: _Marks) -> Rewrite:
    """The lines to compare word by word: none, if nothing was removed or all was moved."""
    if not any(file.removed) or all(map(all, moved)):
        return [], []
    return list(chain.from_iterable(file.removed)), list(chain.from_iterable(file.added))


def _new_in_change(
    files: list[FileDiff], moved: list[_Marks], edited: list[list[bool]]
) -> list[list[int]]:
    repeats: Counter[str] = Counter()
    return [list(_new_in_file(*file, repeats)) for file in zip(files, moved, edited, strict=True)]


def _new_in_file(
    file: FileDiff, moved: _Marks, edited: list[bool], repeats: Counter[str]
) -> Iterator[int]:
    """`repeats` counts the short insertions that the change has made so far."""
    is_edited = iter(edited)
    runs: list[tuple[int, list[str]]] = []
    for hunk, lines, marks in zip(file.hunks, file.added, moved, strict=True):
        known = [next(is_edited, False) or is_moved for is_moved in marks]
        runs += _new_runs(hunk.added.start, lines, known)
    if file.existed:
        runs = [(row, lines) for row, lines in runs if not _is_routine(lines, repeats)]
    # The imports that a sweep needs are part of the sweep.
    if any(edited) and all(_only_imports(lines) for _, lines in runs):
        return
    for row, lines in runs:
        yield from range(row + 1, row + len(lines) + 1)


def _new_runs(row: int, lines: list[str], known: list[bool]) -> Iterator[tuple[int, list[str]]]:
    """The first row and the lines of each run of new lines in a hunk."""
    start = place = 0
    for is_known, run in groupby(known):
        stop = place + len(list(run))
        whole_hunk = stop - place == len(lines)
        if is_known and (whole_hunk or sum(map(len, skeletons(lines[place:stop]))) >= MIN_MATCH):
            if start < place:
                yield row + start, lines[start:place]
            start = stop
        place = stop
    if start < place:
        yield row + start, lines[start:]


def _is_routine(lines: list[str], repeats: Counter[str]) -> bool:
    """Whether a short insertion is only addressed to tools, or repeats earlier ones."""
    filled = [line.strip() for line in lines if line.strip()]
    if not 0 < len(filled) <= _ROUTINE_LINES:
        return False
    text = "\n".join(filled)
    repeats[text] += 1
    return repeats[text] > _ROUTINE_REPEATS or not without_notation(text).strip("\n */{}")


def _only_imports(lines: list[str]) -> bool:
    return all(re.fullmatch(_IMPORT, line.strip()) for line in lines if line.strip())
