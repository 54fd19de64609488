"""Where is this line from? Scans, hooks and audits all ask here."""

from collections.abc import Iterator, Sequence
from datetime import date
from functools import partial
from itertools import takewhile

from msgspec import Struct
from msgspec.structs import replace

from codeaudit.core.changes import FileChange
from codeaudit.git.entries import Version, list_entries
from codeaudit.git.history import Changed, Commit, list_changed, list_history
from codeaudit.git.repository import Repository, to_bytes, to_text
from codeaudit.git.revisions import commit_spans, resolve
from codeaudit.plumbing.cache import Cache, cache_key
from codeaudit.plumbing.progress import Progress, silent
from codeaudit.plumbing.sequences import chunks
from codeaudit.plumbing.workers import run_jobs
from codeaudit.provenance.ages import older_than
from codeaudit.provenance.statement import Stretch, Work
from codeaudit.provenance.tracer import Run, Tracer
from codeaudit.provenance.versions import NONE, Reader, Versions, may_be_source

_COMMITS_A_READ = 400
# A line from before coding assistants is old, whichever of those commits wrote it. Where they are
# many, searching them for moves and light edits would take most of an audit's time.
_MANY_OLD_COMMITS = 1_000
_UNCOMMITTED = ""


class _Stored(Struct):
    versions: Versions
    traced: dict[int, list[Run]]
    unsearched: int = 0


class History:
    """The whole history of one commit. What the cache holds of it is not read again."""

    def __init__(
        self,
        repository: Repository,
        tip: str,
        cache: Cache,
        assistants_since: date,
        progress: Progress = silent,
        workers: int = 1,
    ) -> None:
        self.commits = list_history(repository, tip)
        self.old = older_than(repository, self.commits, assistants_since)
        first = sum(1 for _ in takewhile(lambda commit: commit.id in self.old, self.commits))
        unsearched = first if first > _MANY_OLD_COMMITS else 0
        self._cache, self._progress, self._workers = cache, progress, workers
        self._key = cache_key("origins", str(repository.git_dir))
        self._stored = _still_valid(repository, cache.load(self._key, _Stored), self.commits)
        if self._stored.unsearched != unsearched:
            self._stored = _Stored(self._stored.versions, {}, unsearched)
        self._reader = Reader(repository, self._stored.versions)
        fresh = self.commits[len(self._stored.versions.commits) :]
        _read(repository, self._reader, fresh, workers, progress)
        self._reader.measure(unsearched, workers, progress)
        self._has_grown = bool(fresh)

    @property
    def lacks_blobs(self) -> bool:
        return bool(self._stored.versions.missing)

    def first_to_add(self, path: str) -> Commit | None:
        number = self._stored.versions.first_seen.get(to_bytes(path), NONE)
        return None if number == NONE else self.commits[number]

    def trace(self, files: Sequence[Version]) -> dict[str, list[Stretch]]:
        """Each file may be of any commit. Lines whose history the clone lacks are in no stretch."""
        versions, traced = self._stored.versions, self._stored.traced
        edits = {file.path: self._reader.find(file) for file in files}
        wanted = {
            n: versions.edits[n].lines for n in edits.values() if n != NONE and n not in traced
        }
        if wanted or self._has_grown:
            tracer = Tracer(self._reader, traced, self._stored.unsearched, workers=self._workers)
            traced |= tracer.trace(wanted, self._progress)
            self._cache.store(self._key, self._stored)
            self._has_grown = False
        return {path: list(_stretches(versions, traced.get(n, ()))) for path, n in edits.items()}


def _still_valid(repository: Repository, stored: _Stored | None, commits: list[Commit]) -> _Stored:
    """All that is stored about a commit depends only on those that arrived before it."""
    if not stored or repository.describe_objects(stored.versions.missing):
        return _Stored(Versions(), {})
    pairs = zip(stored.versions.commits, commits, strict=False)
    versions = stored.versions.until(len(list(takewhile(lambda p: p[0] == p[1].id, pairs))))
    kept = {n: runs for n, runs in stored.traced.items() if n < len(versions.edits)}
    return _Stored(versions, kept, stored.unsearched)


def trace_change(
    repository: Repository, work: Work, files: Sequence[FileChange]
) -> dict[str, list[Stretch]]:
    """Trace these files through the work's own commits. Older lines are in no stretch."""
    span, statements = work.span, work.statements
    tip = span.commit or resolve(repository, "HEAD")
    reader = Reader(repository, Versions(), needed={file.path for file in files})
    _read(repository, reader, list_history(repository, tip, span.bases), 1, silent)
    steps = [replace(span, head=tip), *([] if span.commit else [replace(span, bases=(tip,))])]
    committed, *pending = (sides[0] for sides in list_entries(repository, steps))
    for entries in pending:
        reader.add([(_UNCOMMITTED, [Changed(entry.new, [entry.old]) for entry in entries], False)])
    reader.measure()
    newest = {e.path: reader.find(e.new) for es in (committed, *pending) for e in es if e.new}
    edits = {file.path: newest.get(file.path, NONE) for file in files}
    versions = reader.versions

    def declares(number: int) -> bool:
        statement = statements.get(versions.commits[number] or None)
        return bool(statement and statement.declarations)

    wanted = {edits[f.path]: f.text.count("\n") for f in files if edits[f.path] != NONE}
    traced = Tracer(reader, {}, declares=declares).trace(wanted)
    return {path: list(_stretches(versions, traced.get(n, ()))) for path, n in edits.items()}


def _read(
    repository: Repository,
    reader: Reader,
    commits: Sequence[Commit],
    workers: int,
    progress: Progress,
) -> None:
    # At the edge of a shallow clone, git hides the parents that a commit has.
    roots = [commit.id for commit in commits if repository.is_shallow and not commit.parents]
    edges = {span.commit for span in commit_spans(repository, roots) if span.bases}
    parts = chunks([commit.id for commit in commits], _COMMITS_A_READ)
    listing = run_jobs(partial(list_changed, repository, is_wanted=may_be_source), parts, workers)
    for changed, ids in zip(progress(listing, len(parts), "Reading history"), parts, strict=True):
        reader.add([(id_, files, id_ in edges) for id_, files in zip(ids, changed, strict=True)])


def _stretches(versions: Versions, runs: Sequence[Run]) -> Iterator[Stretch]:
    for run in runs:
        if run.edit != NONE and not (edit := versions.edits[run.edit]).is_blind:
            commit, path = versions.commits[edit.commit] or None, to_text(edit.path)
            last = run.start + run.length
            yield Stretch(run.start + 1, last, commit, path, run.row + 1, run.is_routine)
