"""Follow lines back to the commits that first wrote them.

All lines go back together, newest commit first. Most only shift past the hunks of an edit. Where
an edit added a line that is still followed, its commit is searched for a move or a light edit,
and the history before it for an original that was copied. No other commit is looked into.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from codeaudit.diffs.descent import Descent, Original
from codeaudit.diffs.novelty import FileDiff, new_in_diffs
from codeaudit.plumbing.progress import Progress, silent
from codeaudit.plumbing.sequences import batches, unique
from codeaudit.plumbing.workers import run_jobs
from codeaudit.provenance.versions import NONE, Reader

Rows = NDArray[np.int32]

# What is learnt about a commit is kept only while lines may still reach it.
_COMMITS_AT_ONCE = 400
_EDITS_A_SEARCH = 2_000
# Fewer changed lines than this do not repay a worker process.
_LINES_A_JOB = 10_000
_WRITTEN, _ROUTINE = -1, -2


class Run(Struct, frozen=True, array_like=True, gc=False):
    """Lines in a row that were written in a row. Rows count from 0."""

    start: int
    length: int
    edit: int
    row: int
    """The edit wrote the first of them at this row."""
    is_routine: bool
    """They were inserted, but a scan of the commit would not count them as new code."""


Fates = dict[int, tuple[int, int]]
"""Each added row of an edit has the edit and the row that it came from, or else a marker."""


class _Side(NamedTuple):
    """An edit as part of its commit, compared with one parent."""

    descent: Descent
    place: int
    sources: list[int]


class Tracer:
    def __init__(
        self,
        reader: Reader,
        traced: Mapping[int, Sequence[Run]],
        unsearched: int = 0,
        declares: Callable[[int], bool] = lambda _: False,
        workers: int = 1,
    ) -> None:
        """`traced` holds earlier results for whole files. The first `unsearched` commits are
        taken to have written all that they add, bar whole files that existed before.

        A commit that `declares` answers for the code that it adds, even if that is a copy. And
        where it only edits a line from before the history, it answers for that line too.
        """
        self._reader, self._traced, self._declares = reader, traced, declares
        self._edits, self._unsearched, self._workers = reader.versions.edits, unsearched, workers
        self._waiting: dict[int, list[tuple[Rows, Rows]]] = {}
        self._queue: list[int] = []
        self._sides: dict[int, list[_Side]] = {}
        self._fates: dict[int, Fates] = {}
        self._originals: dict[int, Original] = {}
        self._found = np.zeros((3, 0), np.int32)

    def trace(self, files: Mapping[int, int], progress: Progress = silent) -> dict[int, list[Run]]:
        """Trace all lines of these edits. Each comes with its number of lines."""
        ends = np.cumsum([0, *files.values()]).tolist()
        self._found = np.full((3, ends[-1]), NONE, np.int32)
        for (edit, lines), start in zip(files.items(), ends, strict=False):
            rows = np.arange(lines, dtype=np.int32)
            self._send(edit, rows, rows + start)
        firsts = self._reader.versions.starts[::_COMMITS_AT_ONCE][::-1]
        for first in progress(firsts, len(firsts), "Tracing lines"):
            while added := list(self._shift(first)):
                self._search([edit for edit, _, _ in added if edit not in self._fates])
                for stopped in added:
                    self._follow(*stopped)
            self._sides, self._fates, self._originals = {}, {}, {}
        return {
            edit: _runs(self._found[:, start : start + lines])
            for (edit, lines), start in zip(files.items(), ends, strict=False)
        }

    def _send(self, edit: int, rows: Rows, lines: Rows) -> None:
        """Go on from these rows of an edit. `lines` are their places in the result."""
        if len(rows):
            if edit not in self._waiting:
                heappush(self._queue, -edit)
            self._waiting.setdefault(edit, []).append((rows, lines))

    def _shift(self, first: int) -> Iterator[tuple[int, Rows, Rows]]:
        """Pass lines back as far as the edit `first`. Yield those that an edit added."""
        while self._queue and -self._queue[0] >= first:
            edit = self._edits[number := -heappop(self._queue)]
            parts = self._waiting.pop(number)
            rows, lines = map(np.concatenate, zip(*parts, strict=True)) if parts[1:] else parts[0]
            if number in self._traced:
                # A file that becomes a notebook keeps its content, but not its number of lines.
                known = _expanded(self._traced[number])
                is_known = rows < known.shape[1]
                self._found[:, lines[is_known]] = known[:, rows[is_known]]
                continue
            for source, hunks in zip(edit.sources, edit.hunks, strict=True):
                if source != NONE:
                    is_added, old = _before(np.frombuffer(hunks, np.int32), rows)
                    added = is_added.nonzero()[0]
                    kept = ~is_added if len(added) else slice(None)
                    self._send(source, old[kept], lines[kept])
                    rows, lines = rows[added], lines[added]
            if edit.commit == NONE or not len(rows):
                continue
            if edit.twin != NONE and not self._declares(edit.commit):
                self._send(edit.twin, rows, lines)
            elif edit.is_blind or edit.commit < self._unsearched:
                self._settle(number, rows, lines)
            else:
                yield number, rows, lines

    def _follow(self, edit: int, rows: Rows, lines: Rows) -> None:
        fates = self._fates[edit]
        if self._declares(self._edits[edit].commit) or not fates:
            self._settle(edit, rows, lines)
        if not fates:
            return
        sources, old = np.array(
            [fates.get(row, (_WRITTEN, 0)) for row in rows.tolist()], np.int32
        ).T
        for source in set(sources.tolist()):
            its = sources == source
            if source >= 0:
                self._send(source, old[its], lines[its])
            else:
                self._settle(edit, rows[its], lines[its], source == _ROUTINE)

    def _settle(self, edit: int, rows: Rows, lines: Rows, is_routine: bool = False) -> None:
        self._found[0, lines], self._found[1, lines], self._found[2, lines] = edit, rows, is_routine

    def _compare(self, commits: list[int]) -> None:
        """Tell the new lines of these commits from those that they kept, parent by parent."""
        listed = (self._reader.versions.edits_of(commit) for commit in commits)
        wanted = (edits for edits in listed if edits[0] not in self._sides)
        for batch in batches(wanted, len, _EDITS_A_SEARCH):
            diffs = self._reader.read_diffs([edit for edits in batch for edit in edits])
            sides = [
                [(edit, self._edits[edit].sources[side]) for edit in edits]
                for edits in batch
                for side in range(len(self._edits[edits[0]].sources))
            ]
            changes = [[diffs[key] for key in side] for side in sides]
            jobs = list(batches(changes, _changed_lines, _LINES_A_JOB))
            news = (new for its in run_jobs(new_in_diffs, jobs, self._workers) for new in its)
            for side, files, new in zip(sides, changes, news, strict=True):
                descent, sources = Descent(files, new), [source for _, source in side]
                for place, (edit, _) in enumerate(side):
                    self._sides.setdefault(edit, []).append(_Side(descent, place, sources))

    def _search(self, edits: list[int]) -> None:
        """Learn the fates of the rows that these edits added."""
        self._compare(unique(self._edits[edit].commit for edit in edits))
        suspects = {}
        for number in edits:
            edit, fates = self._edits[number], self._fates.setdefault(number, {})
            # In a merge, the first parent that knows a line counts.
            for descent, place, sources in self._sides[number]:
                for row, old in descent.kept(place).items():
                    if fates.get(row, (_ROUTINE,))[0] == _ROUTINE:
                        fates[row] = (sources[old[0]], old[1]) if old else (_ROUTINE, 0)
            first = self._sides[number][0]
            diff = first.descent.files[first.place]
            has_new = len(fates) < sum(map(len, diff.added))
            if edit.originals and has_new and not self._declares(edit.commit):
                suspects[number] = diff
        self._find_copies(suspects)

    def _find_copies(self, suspects: dict[int, FileDiff]) -> None:
        named = {source for number in suspects for source in self._edits[number].originals}
        for source, text in self._reader.read_lines(named - self._originals.keys()).items():
            self._originals[source] = Original(text)
        for number, diff in suspects.items():
            rows = [row for hunk in diff.hunks for row in hunk.added]
            lines = [line for lines in diff.added for line in lines]
            for source in self._edits[number].originals:
                for place, old in self._originals[source].copies_in(lines).items():
                    self._fates[number].setdefault(rows[place], (source, old))


def _changed_lines(change: list[FileDiff]) -> int:
    return sum(len(hunk.removed) + len(hunk.added) for file in change for hunk in file.hunks)


def _before(hunks: Rows, rows: Rows) -> tuple[NDArray[np.bool_], Rows]:
    """Say which rows the hunks added, and where each of the others was before."""
    if not len(hunks):
        return np.zeros(len(rows), bool), rows
    last = hunks[2::4].searchsorted(rows, "right") - 1
    end, is_after = hunks[3::4][last], last >= 0
    return is_after & (rows < end), rows + (hunks[1::4][last] - end) * is_after


def _runs(found: Rows) -> list[Run]:
    edits, rows, routine = found
    if not len(edits):
        return []
    continues = (edits[1:] == edits[:-1]) & (routine[1:] == routine[:-1])
    continues &= (rows[1:] == rows[:-1] + 1) | (edits[1:] == NONE)
    starts = np.append(0, np.flatnonzero(~continues) + 1)
    lengths = np.diff(starts, append=len(edits))
    columns = (starts, lengths, edits[starts], rows[starts], routine[starts] > 0)
    return list(map(Run, *(column.tolist() for column in columns)))


def _expanded(runs: Sequence[Run]) -> Rows:
    table = np.array([(run.edit, run.row - run.start, run.is_routine) for run in runs], np.int32)
    found = np.repeat(table.reshape(-1, 3).T, [run.length for run in runs], axis=1)
    found[1] += np.arange(found.shape[1], dtype=np.int32)
    return found
