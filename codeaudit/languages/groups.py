"""Cut a file's added lines into code groups at syntax boundaries."""

from collections.abc import Iterator

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from codeaudit.core.changes import Range
from codeaudit.languages.grammar import Role
from codeaudit.languages.parsing import Ints, ParsedFile

MIN_LINES = 10
ENOUGH_LINES = 15
MAX_LINES = 70


class CodeGroup(Struct, frozen=True):
    ranges: tuple[Range, ...]
    """Added lines; each range starts and ends on a line that is not blank."""
    lines: int
    """How many of them are not blank."""


def cut_groups(file: ParsedFile, added: tuple[Range, ...]) -> list[CodeGroup]:
    hunk_of = np.zeros(len(file.line_starts) - 1, np.intp)
    for hunk, (first, last) in enumerate(added, 1):
        hunk_of[first - 1 : last] = hunk
    filled, rows, hunks = _rows_to_cut(file, hunk_of)
    return _cut(rows, hunks, _boundary_costs(file, filled)) if len(rows) else []


def cut_parts(file: ParsedFile, part_of: Ints) -> dict[int, list[CodeGroup]]:
    """Cut each part of a file as if a change had added only that. Each row has its part's number.

    A blank line belongs to the lines around it, whichever part it has.
    """
    filled, rows, breaks = _rows_to_cut(file, np.ones(len(part_of), np.intp))
    if not len(rows):
        return {}
    parts, costs = part_of[rows], _boundary_costs(file, filled)
    hunks = breaks + np.cumsum(np.diff(parts, prepend=parts[0]) != 0)
    order = np.argsort(parts, kind="stable")
    pieces = np.split(order, np.flatnonzero(np.diff(parts[order])) + 1)
    return {int(parts[own[0]]): _cut(rows[own], hunks[own], costs) for own in pieces}


def _rows_to_cut(file: ParsedFile, hunk_of: Ints) -> tuple[NDArray[np.bool_], Ints, Ints]:
    """Return which rows are not blank, the rows of the hunks that hold code, and their hunks."""
    filled = np.maximum.reduceat(file.source, file.line_starts[:-1]) > ord(" ")
    if (is_markup := file.grammar.is_markup[file.kinds]).any():
        left_out = filled & ~_rows_with_code(file, is_markup)
        # A line that is left out ends a range, as a line that was not added does.
        hunk_of = (hunk_of + np.cumsum(left_out)) * ((hunk_of > 0) & ~left_out)
    rows = (filled & (hunk_of > 0)).nonzero()[0]
    return filled, rows, hunk_of[rows]


def _boundary_costs(file: ParsedFile, filled: NDArray[np.bool_]) -> Ints:
    costs = 2 * _open_nodes(file)
    costs[1:] += filled
    return costs


def _cut(rows: Ints, hunk_of_row: Ints, boundary_costs: Ints) -> list[CodeGroup]:
    lines, hunks = (rows + 1).tolist(), hunk_of_row.tolist()
    if len(lines) < ENOUGH_LINES + MIN_LINES:
        return [CodeGroup(_ranges(lines, hunks), len(lines))]
    # Between two added lines, the cheapest boundary anywhere in the gap counts.
    costs = [0, *np.minimum.reduceat(boundary_costs, rows + 1)[:-1].tolist()]
    return [
        CodeGroup(_ranges(lines[start:stop], hunks[start:stop]), stop - start)
        for start, stop in _cuts(costs)
    ]


def _rows_with_code(file: ParsedFile, is_markup: NDArray[np.bool_]) -> NDArray[np.bool_]:
    code = file.source > ord(" ")
    for start, end in zip(file.starts[is_markup], file.ends[is_markup], strict=True):
        code[start:end] = False
    return np.logical_or.reduceat(code, file.line_starts[:-1])


def _open_nodes(file: ParsedFile) -> Ints:
    """For each row, how many nodes a cut just above it would split."""
    solid = (file.roles != Role.CONTAINER) & (file.last_rows > file.first_rows)
    size = len(file.line_starts)
    opened = np.bincount(file.first_rows[solid] + 1, minlength=size)
    closed = np.bincount(file.last_rows[solid] + 1, minlength=size)
    return (opened - closed).cumsum()


def _cuts(costs: list[int]) -> Iterator[tuple[int, int]]:
    """End a group at the first free boundary, else at the last cheapest one that fits."""
    start, total = 0, len(costs)
    while start < total:
        earliest = start + ENOUGH_LINES
        choices = costs[earliest : max(0, min(start + MAX_LINES, total - MIN_LINES) + 1)]
        if 0 in choices:
            stop = earliest + choices.index(0)
        elif total - start <= MAX_LINES:
            stop = total
        else:
            stop = earliest + len(choices) - 1 - choices[::-1].index(min(choices))
        yield start, stop
        start = stop


def _ranges(lines: list[int], hunks: list[int]) -> tuple[Range, ...]:
    if hunks[0] == hunks[-1]:
        return ((lines[0], lines[-1]),)
    by_hunk: dict[int, Range] = {}
    for line, hunk in zip(lines, hunks, strict=True):
        by_hunk[hunk] = (by_hunk.get(hunk, (line, line))[0], line)
    return tuple(by_hunk.values())
