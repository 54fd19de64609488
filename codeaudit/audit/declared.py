"""Which lines of a tree its history declares. Only files with declared work are blamed."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import dropwhile

from codeaudit.audit.records import Record
from codeaudit.audit.trees import Tree
from codeaudit.config.setup import Setup
from codeaudit.core.changes import FileChange, Range
from codeaudit.core.results import Declaration
from codeaudit.detection.detector import Detector
from codeaudit.diffs.sources import code_in, read_texts
from codeaudit.engine.tracing import Division, divide
from codeaudit.git.entries import Entry, Version, common_to_all, list_entries
from codeaudit.git.repository import Repository
from codeaudit.git.revisions import Span, ancestors, commit_spans, with_parents
from codeaudit.plumbing.cache import Cache, cache_key
from codeaudit.plumbing.progress import Progress
from codeaudit.plumbing.sequences import chunks
from codeaudit.plumbing.workers import run_jobs
from codeaudit.provenance.gather import gather
from codeaudit.provenance.statement import Statement, Statements, Work

_COMMITS_A_DIFF = 500
_FILES_A_JOB = 20
_SHALLOW = (
    "This clone is shallow, so lines older than its history count as not declared: "
    "run `git fetch --unshallow`."
)


def find_declared(
    tree: Tree, records: Sequence[Record], setup: Setup, progress: Progress
) -> tuple[dict[str, Division], list[Declaration], list[str]]:
    """Return the division of each file with declared lines, their declarations, and notices."""
    repository, tip = tree.repository, tree.commit
    if not repository or not tip:
        return {}, [], []
    commits = ancestors(repository, tip)[::-1]
    statements = gather(repository, commits, setup.signatures)
    notices = [problem for statement in statements.values() for problem in statement.problems]
    if repository.is_shallow:
        # Blame puts every older line down to the commits at the edge.
        notices.append(_SHALLOW)
        spans = with_parents(repository, commit_spans(repository, commits))
        commits = [str(span.commit) for span in spans]
    declaring: Statements = {c: statements[c] for c in commits if statements[c].all_declarations}
    recent = list(dropwhile(lambda commit: commit not in declaring, commits))
    histories = _histories(repository, recent, declaring)
    files = [(tree.versions[r.path], r) for r in records if r.groups and r.path in histories]
    detector = setup.for_worker.detector
    basis = f"declared {detector.identity} {setup.settings.signatures}"

    def key(file: tuple[Version, Record]) -> bytes:
        path, content = file[0].path, file[0].content
        history = [(commit, _about(statements[commit], path)) for commit in histories[path]]
        return cache_key(basis, path, str(content), repr(history))

    def compute(missing: list[tuple[Version, Record]]) -> Iterator[Division]:
        # No line older than a file's first declared work is declared, so blame stops there.
        order = {commit: place for place, commit in enumerate(recent)}
        firsts = [min(histories[record.path], key=order.__getitem__) for _, record in missing]
        # The empty statement stands for all the commits that declare nothing.
        spoken = {**declaring, None: Statement()}
        works = (Work(Span(s.bases, tip, ""), spoken) for s in commit_spans(repository, firsts))
        jobs = chunks(list(zip(missing, works, strict=True)), _FILES_A_JOB)
        running = run_jobs(partial(_divide, repository, detector), jobs, setup.settings.jobs)
        finished = progress(running, len(jobs), "Tracing lines")
        return (division for batch in finished for division in batch)

    divisions = Cache(setup.settings.cache).map(compute, files, key, Division)
    found = {file.path: own for (file, _), own in zip(files, divisions, strict=True) if own.filled}
    involved = {commit for path in found for commit in histories[path]}
    declarations = [
        d for c in reversed(recent) if c in involved for d in statements[c].all_declarations
    ]
    return found, declarations, notices


def _about(statement: Statement, path: str) -> tuple[bool, int, list[tuple[Range, ...]]]:
    ranges = [claim.ranges for claim in statement.claims if claim.path == path]
    return bool(statement.declarations), len(statement.claims), ranges


def _histories(
    repository: Repository, commits: list[str], declaring: Statements
) -> dict[str, list[str]]:
    """List the commits of each file from its first declared work on, under every later name."""
    histories: dict[str, list[str]] = {}
    for commit, entries in _changed_files(repository, commits, declaring):
        statement = declaring.get(commit, Statement())
        claimed = {claim.path for claim in statement.claims}
        for entry in entries:
            if entry.old and entry.old.path != entry.path and entry.old.path in histories:
                histories.setdefault(entry.path, []).extend(histories[entry.old.path])
            if statement.declarations or entry.path in claimed or entry.path in histories:
                histories.setdefault(entry.path, []).append(commit)
    return histories


def _changed_files(
    repository: Repository, commits: list[str], declaring: Statements
) -> Iterator[tuple[str, list[Entry]]]:
    for chunk in chunks(commits, _COMMITS_A_DIFF):
        spans = commit_spans(repository, chunk)
        spans = [span for span in spans if len(span.bases) < 2 or span.commit in declaring]
        for span, sides in zip(spans, list_entries(repository, spans), strict=True):
            yield str(span.commit), common_to_all(sides)[0]


def _divide(
    repository: Repository, detector: Detector, files: Sequence[tuple[tuple[Version, Record], Work]]
) -> list[Division]:
    texts = read_texts(repository, (version for (version, _), _ in files))
    loaded = [
        (
            FileChange.whole(
                record.path, str(record.language), code_in(record.path, texts[v.content])
            ),
            work,
            any(group.flagged for group in record.groups),
        )
        for (v, record), work in files
    ]
    return divide(repository, detector, loaded, as_tree=True)
