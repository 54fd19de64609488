"""Every version of every source file in a history, and how each differs from the one before."""

from collections import ChainMap, Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from codeaudit.diffs.sources import reason_by_kind, sizes_of
from codeaudit.git.entries import Version
from codeaudit.git.history import Changed
from codeaudit.git.repository import Repository, to_bytes
from codeaudit.languages.skips import size_limit
from codeaudit.plumbing.arrays import starts_run
from codeaudit.plumbing.progress import Progress, silent
from codeaudit.plumbing.sequences import batches
from codeaudit.plumbing.text import split_lines
from codeaudit.plumbing.workers import run_jobs
from codeaudit.provenance.comparisons import (
    NO_FILE,
    Comparison,
    Difference,
    Side,
    compare,
    read_code,
    read_patches,
)

NONE = -1
"""As a commit it stands for all that lies before the history, and as an edit for no file."""

_BYTES_A_DIFF = 50_000_000
_PATCH_BYTES_KEPT = 150_000_000
# An edit may be a copy of a file that first held this many of its long lines, if they are at
# least half of them, or more than a licence header has.
_FEW_ANCHORS, _MANY_ANCHORS = 3, 20
_ORIGINALS_TRIED = 4


class Edit(Struct, array_like=True, gc=False):
    """One version of a file. Edits are known by their places in the list of all."""

    commit: int
    path: bytes
    content: str
    """This is a blob or the name of a file on disk, and empty if the commit deletes the file."""
    sources: tuple[int, ...] = ()
    """Each parent of the commit has this version of the file."""
    family: int = NONE
    """All versions of one file share this, under whatever name."""
    twin: int = NONE
    """This earlier edit has the same content."""
    is_blind: bool = False
    """The clone lacks what came before it, so nothing is known of the lines that it adds."""
    hunks: tuple[bytes, ...] = ()
    """Against each source, four numbers a hunk: where the removed and the added rows lie."""
    lines: int = 0
    originals: tuple[int, ...] = ()
    """It may have been copied, in part, from these earlier edits."""


class Versions(Struct):
    """All that one pass over a history learns. Later commits only add to it."""

    commits: list[str] = []
    edits: list[Edit] = []
    starts: list[int] = []
    """This is the first edit of each commit."""
    first_seen: dict[bytes, int] = {}
    """Each path, of source or not, has the commit that first added it."""
    missing: list[str] = []
    """The clone lacks these blobs."""
    anchors: bytes = b""
    """In order, each number joins the hash of a long line with the edit that first added it."""

    def edits_of(self, commit: int) -> list[int]:
        stop = self.starts[commit + 1] if commit + 1 < len(self.starts) else len(self.edits)
        return [n for n in range(self.starts[commit], stop) if self.edits[n].commit == commit]

    def until(self, count: int) -> "Versions":
        """Keep what the first so many commits gave."""
        if count >= len(self.commits):
            return self
        stop, known = self.starts[count], np.frombuffer(self.anchors, np.uint64)
        return Versions(
            self.commits[:count],
            self.edits[:stop],
            self.starts[:count],
            {path: commit for path, commit in self.first_seen.items() if commit < count},
            self.missing,
            known[known.astype(np.uint32) < stop].tobytes(),
        )


def may_be_source(version: Version) -> bool:
    return _may_be_source(version.path, version.mode)


@lru_cache(maxsize=100_000)
def _may_be_source(path: str, mode: int) -> bool:
    return not reason_by_kind(Version(path, mode, ""))


class Reader:
    """It extends `versions` commit by commit, and reads the lines of their edits."""

    def __init__(
        self, repository: Repository, versions: Versions, needed: Collection[str] = ()
    ) -> None:
        """A file that is too large to score is left out, unless its path is `needed`."""
        self._repository, self.versions, self._needed = repository, versions, needed
        edits = list(enumerate(versions.edits))
        self._latest = {(edit.path, edit.content): number for number, edit in edits}
        self._first = {e.content: n for n, e in reversed(edits) if e.commit != NONE}
        self._patches: dict[tuple[int, int], bytes] = {}
        self._room = _PATCH_BYTES_KEPT
        self._unmeasured: dict[int, int] = {}

    def find(self, version: Version) -> int:
        return self._latest.get((to_bytes(version.path), str(version.content)), NONE)

    def add(self, commits: Sequence[tuple[str, list[Changed], bool]]) -> None:
        """Each commit comes with its files, and whether it lies at a shallow clone's edge."""
        versions = (v for _, files, _ in commits for f in files for v in (f.new, *f.olds))
        wanted = [version for version in versions if version and may_be_source(version)]
        sizes = sizes_of(self._repository, wanted)
        self.versions.missing += {str(v.content) for v in wanted if v.content not in sizes}
        usable = {v for v in wanted if v.content in sizes and self._fits(v, sizes[v.content])}
        lacking = {version for version in wanted if version.content not in sizes}
        for commit, files, is_edge in commits:
            number = len(self.versions.commits)
            self.versions.commits.append(commit)
            self.versions.starts.append(len(self.versions.edits))
            kept = [file for file in files if (file.new or file.olds[0]) in usable]
            # All sources are looked up first, as two files may swap their names.
            sources = [
                [self._source(old) if old and old in usable else NONE for old in file.olds]
                for file in kept
            ]
            for file, its in zip(kept, sources, strict=True):
                is_blind = is_edge or not lacking.isdisjoint(file.olds)
                edit = self._append(number, file.new, its, is_blind)
                if file.new:
                    self._unmeasured[edit] = sizes[file.new.content]
            for path in (to_bytes(file.new.path) for file in files if file.new):
                self.versions.first_seen.setdefault(path, NONE if is_edge else number)

    def _fits(self, version: Version, size: int) -> bool:
        return size <= size_limit(version.path) or version.path in self._needed

    def _source(self, version: Version) -> int:
        if (number := self.find(version)) == NONE:
            key = (to_bytes(version.path), str(version.content))
            number = self._latest[key] = len(self.versions.edits)
            self.versions.edits.append(Edit(NONE, *key, family=number))
        return number

    def _append(self, commit: int, new: Version | None, sources: list[int], is_blind: bool) -> int:
        edits = self.versions.edits
        number, olds = len(edits), [edits[source] for source in sources if source != NONE]
        path, content = (to_bytes(new.path), str(new.content)) if new else (olds[0].path, "")
        twin = self._first.setdefault(content, number)
        twin = twin if twin < number and edits[twin].commit < commit else NONE
        family = olds[0].family if olds else number
        edits.append(Edit(commit, path, content, tuple(sources), family, twin, is_blind))
        self._latest[path, content] = number
        return number

    def measure(self, unsearched: int = 0, workers: int = 1, progress: Progress = silent) -> None:
        """Compare each edit that was added with its sources, and look for its originals.

        The patches of the first `unsearched` commits will not be asked for, so none is kept.
        """
        edits, sizes, self._unmeasured = self.versions.edits, self._unmeasured, {}
        if not sizes:
            return

        def comparison(edit: Edit) -> Comparison:
            new, olds = (edit.path, edit.content), list(map(self._side, edit.sources))
            return Comparison(new, olds, edit.twin == NONE, edit.commit >= unsearched)

        parts = batches(sizes, sizes.__getitem__, _BYTES_A_DIFF)
        jobs = [[comparison(edits[number]) for number in part] for part in parts]
        running = run_jobs(partial(compare, self._repository), jobs, workers)
        found = (own for its in progress(running, len(jobs), "Reading patches") for own in its)
        anchors = []
        for number, difference in zip(sizes, found, strict=True):
            self._note(number, difference)
            anchors.append(difference.anchors)
        adders = np.repeat(np.array(list(sizes), np.uint64), [len(its) // 4 for its in anchors])
        hashes = np.frombuffer(b"".join(anchors), np.uint32).astype(np.uint64)
        self._find_originals(np.sort(hashes << np.uint64(32) | adders))

    def _side(self, number: int) -> Side:
        edits = self.versions.edits
        return NO_FILE if number == NONE else (edits[number].path, edits[number].content)

    def _note(self, number: int, difference: Difference) -> None:
        edits = self.versions.edits
        edit = edits[number]
        before = edits[edit.sources[0]].lines if edit.sources[0] != NONE else 0
        edit.hunks, edit.lines = difference.hunks, before + difference.growth
        for source, patch in zip(edit.sources, difference.patches, strict=False):
            if len(patch) <= self._room:
                self._patches[number, source] = patch
                self._room -= len(patch)

    def _find_originals(self, added: NDArray[np.uint64]) -> None:
        # A stable sort is quick on two sorted runs.
        joined = np.sort(
            np.append(np.frombuffer(self.versions.anchors, np.uint64), added), 0, "stable"
        )
        firsts = joined[starts_run(joined >> np.uint64(32))]
        self.versions.anchors = firsts.tobytes()
        holders = firsts[np.searchsorted(firsts, added, "right") - 1].astype(np.uint32)
        for number, originals in self._vote(added.astype(np.uint32), holders):
            self.versions.edits[number].originals = originals

    def _vote(
        self, adders: NDArray[np.uint32], holders: NDArray[np.uint32]
    ) -> Iterator[tuple[int, tuple[int, ...]]]:
        """Of each file that first held many of an edit's lines, name the latest such version."""
        edits, totals = self.versions.edits, np.bincount(adders)
        is_old = holders < adders
        needed = np.clip((totals + 1) // 2, _FEW_ANCHORS, _MANY_ANCHORS)
        is_old &= (np.bincount(adders[is_old], minlength=len(totals)) >= needed)[adders]
        pairs = adders[is_old].astype(np.int64) << 32 | holders[is_old]
        votes: dict[int, Counter[int]] = {}
        latest = {}
        for pair, count in zip(
            *(its.tolist() for its in np.unique(pairs, return_counts=True)), strict=True
        ):
            number, holder = divmod(pair, 1 << 32)
            if edits[holder].commit < edits[number].commit:
                votes.setdefault(number, Counter())[edits[holder].family] += count
                latest[number, edits[holder].family] = holder
        for number, counts in votes.items():
            best = counts.most_common(_ORIGINALS_TRIED)
            if best[0][1] >= needed[number]:
                yield number, tuple(latest[number, f] for f, n in best if n >= _FEW_ANCHORS)

    def read_patches(self, numbers: Sequence[int]) -> Mapping[tuple[int, int], bytes]:
        """The keys are an edit and one of its sources."""
        keys = [(n, source) for n in numbers for source in self.versions.edits[n].sources]
        absent = [key for key in keys if key not in self._patches]
        pairs = [(self._side(source), self._side(number)) for number, source in absent]
        read = dict(zip(absent, read_patches(self._repository, pairs), strict=True))
        return ChainMap(self._patches, read)

    def read_lines(self, numbers: Iterable[int]) -> dict[int, list[str]]:
        sides = {number: self._side(number) for number in numbers}
        code = read_code(self._repository, sides.values())
        return {number: split_lines(code[side]) for number, side in sides.items()}
