"""Follow lines back to the commits that first wrote them.

All lines go back together, newest commit first. Most only shift past the hunks of an edit. Where
an edit added a line that is still followed, its commit is searched for a move or a light edit,
and the history before it for an original that was copied. No other commit is looked into.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from heapq import heappop, heappush
from itertools import chain

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from codeaudit.diffs.descent import Descent, Original
from codeaudit.diffs.novelty import new_in_diffs
from codeaudit.plumbing.progress import Progress, silent
from codeaudit.plumbing.sequences import batches, unique
from codeaudit.plumbing.workers import run_jobs
from codeaudit.provenance.comparisons import parse_patch
from codeaudit.provenance.versions import NONE, Reader

Rows = NDArray[np.int32]

# What is learnt about a commit is kept only while lines may still reach it.
_COMMITS_AT_ONCE = 400
_EDITS_A_SEARCH = 2_000
# Less than this does not repay a worker process.
_PATCH_BYTES_A_JOB = 250_000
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


_Side = list[tuple[int, bytes]]
"""This is a commit compared with one parent: each of its edits has a source and a patch."""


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
        self._searched: set[int] = set()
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
                self._search([edit for edit, _, _ in added if edit not in self._searched])
                for stopped in added:
                    self._follow(*stopped)
            self._searched, self._fates, self._originals = set(), {}, {}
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
        """Learn which rows the edits of these commits kept from what the commit removed."""
        listed = (self._reader.versions.edits_of(commit) for commit in commits)
        wanted = (edits for edits in listed if edits[0] not in self._fates)
        for batch in batches(wanted, len, _EDITS_A_SEARCH):
            numbers = [edit for edits in batch for edit in edits]
            patches = self._reader.read_patches(numbers)
            sides = (self._sides(edits, patches) for edits in batch)
            jobs = list(batches(sides, _patch_bytes, _PATCH_BYTES_A_JOB))
            found = chain.from_iterable(run_jobs(_find_kept, jobs, self._workers))
            self._fates.update(zip(numbers, found, strict=True))

    def _sides(self, edits: list[int], patches: Mapping[tuple[int, int], bytes]) -> list[_Side]:
        rows = ([(its, patches[n, its]) for its in self._edits[n].sources] for n in edits)
        return list(map(list, zip(*rows, strict=True)))

    def _search(self, edits: list[int]) -> None:
        """Learn the fates of the rows that these edits added."""
        self._compare(unique(self._edits[edit].commit for edit in edits))
        self._searched.update(edits)
        self._find_copies([number for number in edits if self._may_hold_copies(number)])

    def _may_hold_copies(self, number: int) -> bool:
        edit = self._edits[number]
        if not edit.originals or self._declares(edit.commit):
            return False
        hunks = np.frombuffer(edit.hunks[0], np.int32)
        return len(self._fates[number]) < int((hunks[3::4] - hunks[2::4]).sum())

    def _find_copies(self, suspects: list[int]) -> None:
        named = {source for number in suspects for source in self._edits[number].originals}
        for source, text in self._reader.read_lines(named - self._originals.keys()).items():
            self._originals[source] = Original(text)
        patches = self._reader.read_patches(suspects)
        for number in suspects:
            diff = parse_patch(patches[number, self._edits[number].sources[0]])
            rows = [row for hunk in diff.hunks for row in hunk.added]
            lines = [line for lines in diff.added for line in lines]
            for source in self._edits[number].originals:
                for place, old in self._originals[source].copies_in(lines).items():
                    self._fates[number].setdefault(rows[place], (source, old))


def _patch_bytes(commit: list[_Side]) -> int:
    return sum(len(patch) for side in commit for _, patch in side)


def _find_kept(commits: list[list[_Side]]) -> list[Fates]:
    """For each edit of each commit, give the fates of the added rows that are no new code."""
    sides = [side for commit in commits for side in commit]
    changes = [[parse_patch(patch, source != NONE) for source, patch in side] for side in sides]
    descents, found = map(Descent, changes, new_in_diffs(changes)), []
    for commit in commits:
        edits: list[Fates] = [{} for _ in commit[0]]
        # In a merge, the first parent that knows a line counts.
        for side, descent in zip(commit, descents, strict=False):
            for place, fates in enumerate(edits):
                for row, old in descent.kept(place).items():
                    if fates.get(row, (_ROUTINE,))[0] == _ROUTINE:
                        fates[row] = (side[old[0]][0], old[1]) if old else (_ROUTINE, 0)
        found += edits
    return found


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
