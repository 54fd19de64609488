"""Which old line each line of a change descends from, where it is no new code.

`novelty` decides whether a line is new. This only looks for the old line.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, compress, count
from operator import eq
from zlib import crc32

from codeaudit.diffs.novelty import MIN_MATCH, FileDiff, skeletons

# A copy has this many lines in a row, and this many characters in their skeletons.
_COPY_LINES, _COPY_CHARACTERS = 5, 100
# Of the places that hold the same line, and of the old lines near an edit, so many are tried.
_PLACES_TRIED = 24
# Two lines are a good match if they share this much of the words that either has.
_GOOD_FIT = 0.5
_ANCHOR_LENGTH = 24
_SPACE = b" \t\r\"'`,;()"
_WORD = re.compile(r"\w+")

Place = tuple[int, int]
"""A place is a file's position in its change, and a row counted from 0."""


class _Removed:
    """All the lines that a change removed, end to end."""

    def __init__(self, files: Sequence[FileDiff]) -> None:
        self.lines = [line for file in files for lines in file.removed for line in lines]
        self.skeletons = skeletons(self.lines)
        self.places = [
            (number, row)
            for number, file in enumerate(files)
            for hunk in file.hunks
            for row in hunk.removed
        ]
        self._words: dict[int, set[str]] = {}

    @cached_property
    def holders(self) -> dict[str, list[int]]:
        return _holders(self.skeletons)

    def holds(self, at: int, skeleton: str) -> bool:
        return 0 <= at < len(self.skeletons) and self.skeletons[at] == skeleton

    def same(self, added: list[str], first: int, near: int) -> int:
        """Of the lines that equal `added[first]`, find the one with the most equal successors."""
        holders = self.holders[added[first]]
        start = max(bisect_left(holders, near) - _PLACES_TRIED // 2, 0)
        if len(holders) < 2:
            return holders[0]

        ahead = added[first : first + _COPY_LINES]

        def fit(at: int) -> tuple[int, int]:
            return sum(map(eq, ahead, self.skeletons[at : at + _COPY_LINES])), -abs(at - near)

        return max(holders[start : start + _PLACES_TRIED], key=fit)

    def closest(
        self, line: str, added: list[str], n: int, in_hunk: range, in_file: range, near: int
    ) -> int | None:
        """Prefer a line of the same hunk, unless that is a poor match and another is a good one."""
        skeleton = added[n]
        fit, nearby = self._similar(line, skeleton, in_hunk, near)
        if fit >= _GOOD_FIT:
            return nearby
        if skeleton and skeleton in self.holders:
            return self.same(added, n, near)
        fit, further = self._similar(line, skeleton, in_file, near)
        return further if nearby is None or fit >= _GOOD_FIT else nearby

    def _similar(
        self, line: str, skeleton: str, within: range, near: int
    ) -> tuple[float, int | None]:
        """Find the line that shares the most words with this one. Ties go to the nearest."""
        start = max(min(near - _PLACES_TRIED // 2, within.stop - _PLACES_TRIED), within.start)
        words, best, found = set(_WORD.findall(line)), (0.0, 0), None
        for at in range(start, min(start + _PLACES_TRIED, within.stop)):
            if (others := self._words.get(at)) is None:
                others = self._words[at] = set(_WORD.findall(self.lines[at]))
            if (shared := len(words & others)) or self.skeletons[at] == skeleton:
                fit = (shared + 1) / (len(words) + len(others) - shared + 1), -abs(at - near)
                if fit > best:
                    best, found = fit, at
        return best[0], found


class Descent:
    """The old places of the lines that one change kept. `new` has the numbers of the others."""

    def __init__(self, files: Sequence[FileDiff], new: Sequence[Sequence[int]]) -> None:
        self.files, self._new = files, new
        self._starts = list(accumulate((sum(map(len, f.removed)) for f in files), initial=0))

    @cached_property
    def _removed(self) -> _Removed:
        return _Removed(self.files)

    def kept(self, number: int) -> dict[int, Place | None]:
        """Map one file's added rows that are no new code. A routine insertion has no old place."""
        file, fresh, places = self.files[number], set(self._new[number]), {}
        in_file = range(start := self._starts[number], self._starts[number + 1])
        for hunk, lines in zip(file.hunks, file.added, strict=True):
            in_hunk = range(start, start := start + len(hunk.removed))
            if kept := [n for n, row in enumerate(hunk.added) if row + 1 not in fresh]:
                found = _match(lines, kept, self._removed, in_hunk, in_file)
                for n in kept:
                    places[hunk.added[n]] = self._removed.places[found[n]] if n in found else None
        return places


def _match(
    lines: list[str], kept: list[int], removed: _Removed, in_hunk: range, in_file: range
) -> dict[int, int]:
    """Map the kept lines of one hunk to removed lines."""
    added = skeletons(lines)
    if in_hunk and "".join(added) == "".join(removed.skeletons[in_hunk.start : in_hunk.stop]):
        return dict(_rewrapped(added, removed, in_hunk))
    # Long lines are found by their text, and short ones as the neighbours of those.
    found: dict[int, int] = {}
    for n in kept:
        following = found.get(n - 1, -2) + 1
        if removed.holds(following, added[n]):
            found[n] = following
        elif len(added[n]) >= MIN_MATCH and added[n] in removed.holders:
            found[n] = removed.same(added, n, in_hunk.start + n)
    for n in reversed(kept):
        if n not in found and removed.holds(found.get(n + 1, 0) - 1, added[n]):
            found[n] = found[n + 1] - 1
    near = in_hunk.start
    for n in kept:
        at = found.get(n)
        if at is None and removed.holds(found.get(n - 1, -2) + 1, added[n]):
            at = found[n - 1] + 1
        if at is None:
            at = removed.closest(lines[n], added, n, in_hunk, in_file, near)
        if at is None and in_hunk:
            at = min(near, in_hunk.stop - 1)
        if at is not None:
            found[n], near = at, at + 1 if at in in_hunk else near
    return found


def _rewrapped(added: list[str], removed: _Removed, in_hunk: range) -> Iterator[tuple[int, int]]:
    """Where only the layout changed, a line descends from the one that held its start."""
    at, end, position = in_hunk.start, len(removed.skeletons[in_hunk.start]), 0
    for n, skeleton in enumerate(added):
        # A line of nothing but brackets stays with the text before it.
        while (end < position + bool(skeleton)) and at + 1 < in_hunk.stop:
            at += 1
            end += len(removed.skeletons[at])
        yield n, at
        position += len(skeleton)


def _holders(lines: list[str]) -> dict[str, list[int]]:
    holders: dict[str, list[int]] = {}
    for at, line in enumerate(lines):
        holders.setdefault(line, []).append(at)
    return holders


class Original:
    """A text that later code may have been copied from."""

    def __init__(self, lines: list[str]) -> None:
        self._rows, self._lines = _filled(lines)
        # Of equal windows, the first is kept.
        self._starts = dict(reversed(list(zip(_windows(self._lines), count(), strict=False))))

    def copies_in(self, lines: list[str]) -> dict[int, int]:
        """Map each row of `lines` that lies in a copied stretch to its row here."""
        rows, copied = _filled(lines)
        found, stop = {}, 0
        for start, at in enumerate(map(self._starts.get, _windows(copied))):
            if at is None or start + _COPY_LINES <= stop:
                continue
            length = self._run(copied, start, at)
            if sum(map(len, copied[start : start + length])) >= _COPY_CHARACTERS:
                for n in range(max(stop - start, 0), length):
                    # Blank lines and closing brackets have no skeleton, and follow the line above.
                    row, old, most = rows[start + n], self._rows[at + n], self._rows[at + n + 1] - 1
                    for below in range(rows[start + n + 1] - row):
                        found[row + below] = min(old + below, most)
                stop = start + length
        return found

    def _run(self, copied: list[str], start: int, at: int) -> int:
        length, most = 0, min(len(copied) - start, len(self._lines) - at)
        while length < most and copied[start + length] == self._lines[at + length]:
            length += 1
        return length


def _filled(lines: list[str]) -> tuple[list[int], list[str]]:
    """Return the rows that have a skeleton, then the row past the end; and those skeletons."""
    every = skeletons(lines)
    return [*compress(count(), every), len(lines)], list(filter(None, every))


def _windows(lines: list[str]) -> Iterator[tuple[str, ...]]:
    return zip(*(lines[start:] for start in range(_COPY_LINES)), strict=False)


def anchors(patch: bytes, marker: bytes) -> set[int]:
    """Hash the long lines that a patch adds or removes. Text that shares many may be a copy."""
    long_line = rb"\n[%s](.{%d,}+)" % (marker, _ANCHOR_LENGTH)
    return set(map(crc32, re.findall(long_line, patch.translate(None, _SPACE))))
