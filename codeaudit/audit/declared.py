"""Which lines of a tree its history declares. Only files with declared work are blamed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import dropwhile
from typing import NamedTuple

from codeaudit.audit.records import Record
from codeaudit.audit.trees import Tree
from codeaudit.config.setup import Rules
from codeaudit.core.changes import FileChange, Range, to_lines, to_ranges
from codeaudit.core.results import Declaration
from codeaudit.detection.detector import Scanner
from codeaudit.diffs.sources import code_in, read_texts
from codeaudit.engine.pipeline import flagged_alone
from codeaudit.git.entries import Entry, Version, common_to_all, list_entries
from codeaudit.git.repository import Repository
from codeaudit.git.revisions import Span, commit_spans, with_parents
from codeaudit.plumbing.cache import Cache, cache_key
from codeaudit.plumbing.progress import Progress
from codeaudit.plumbing.text import split_lines
from codeaudit.plumbing.workers import run_jobs
from codeaudit.provenance.gather import gather
from codeaudit.provenance.lines import declared_lines
from codeaudit.provenance.statement import Statement, Statements

_COMMITS_A_DIFF = 500
_FILES_A_JOB = 20
_SHALLOW = (
    "This clone is shallow, so lines older than its history count as not declared: "
    "run `git fetch --unshallow`."
)


class Traced(NamedTuple):
    """Lines of one file."""

    declared: Sequence[Range] = ()
    not_blank: Sequence[Range] = ()
    """Of the declared ones."""
    suspect: Sequence[Range] = ()
    """Of the others: those that are flagged when judged alone."""


@dataclass(frozen=True, slots=True)
class Declared:
    files: dict[str, Traced]
    declarations: list[Declaration]
    """Of the commits that worked on those files."""
    notices: list[str]


def find_declared(
    tree: Tree, records: Sequence[Record], rules: Rules, progress: Progress
) -> Declared:
    repository, tip = tree.repository, tree.commit
    if not repository or not tip:
        return Declared({}, [], [])
    commits = repository.text("rev-list", "--topo-order", "--reverse", tip, "--").split()
    said = gather(repository, commits, rules.signatures)
    notices = [problem for statement in said.values() for problem in statement.problems]
    if repository.is_shallow:
        # Blame puts every older line down to the commits at the edge.
        notices.append(_SHALLOW)
        spans = with_parents(repository, commit_spans(repository, commits))
        commits = [str(span.commit) for span in spans]
    declaring: Statements = {c: said[c] for c in commits if said[c].all_declarations}
    recent = list(dropwhile(lambda commit: commit not in declaring, commits))
    histories = _histories(repository, recent, declaring)
    files = [(tree.versions[r.path], r) for r in records if r.groups and r.path in histories]
    scanner = Scanner(replace(rules.settings, jobs=1))
    basis = f"declared {scanner.cache_id} {scanner.thresholds} {rules.config.signatures}"

    def key(file: tuple[Version, Record]) -> bytes:
        path, content = file[0].path, file[0].content
        history = [(commit, _about(said[commit], path)) for commit in histories[path]]
        return cache_key(basis, path, str(content), repr(history))

    def compute(missing: list[tuple[Version, Record]]) -> Iterator[Traced]:
        # No line older than a file's first declared work is declared, so blame stops there.
        order = {commit: place for place, commit in enumerate(recent)}
        firsts = [min(histories[record.path], key=order.__getitem__) for _, record in missing]
        spans = (Span(first.bases, tip, "") for first in commit_spans(repository, firsts))
        bounded = [(*file, span) for file, span in zip(missing, spans, strict=True)]
        jobs = [bounded[at : at + _FILES_A_JOB] for at in range(0, len(bounded), _FILES_A_JOB)]
        # The empty statement stands for all the commits that declare nothing.
        statements = {**declaring, None: Statement()}
        work = partial(_trace, repository, statements, scanner)
        finished = progress(run_jobs(work, jobs, rules.settings.jobs), len(jobs), "Tracing lines")
        return (traced for batch in finished for traced in batch)

    traced = (Traced(*stored) for stored in Cache(rules.settings.cache).map(compute, files, key))
    found = {file.path: its for (file, _), its in zip(files, traced, strict=True) if its.not_blank}
    involved = {commit for path in found for commit in histories[path]}
    declarations = [d for c in reversed(recent) if c in involved for d in said[c].all_declarations]
    return Declared(found, declarations, notices)


def _about(statement: Statement, path: str) -> tuple[bool, int, list[tuple[Range, ...]]]:
    ranges = [claim.ranges for claim in statement.claims if claim.path == path]
    return bool(statement.declarations), len(statement.claims), ranges


def _histories(
    repository: Repository, commits: list[str], declaring: Statements
) -> dict[str, list[str]]:
    """For each file with declared work, under every later name: its commits from then on."""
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
    for start in range(0, len(commits), _COMMITS_A_DIFF):
        spans = commit_spans(repository, commits[start : start + _COMMITS_A_DIFF])
        spans = [span for span in spans if len(span.bases) < 2 or span.commit in declaring]
        for span, sides in zip(spans, list_entries(repository, spans), strict=True):
            yield str(span.commit), common_to_all(sides)[0]


def _trace(
    repository: Repository,
    statements: Statements,
    scanner: Scanner,
    files: list[tuple[Version, Record, Span]],
) -> list[Traced]:
    texts = read_texts(repository, (version for version, _, _ in files))
    traced, rest = [], []
    for version, record, span in files:
        file = FileChange.whole(
            record.path, str(record.language), code_in(record.path, texts[version.content])
        )
        declared, lines = declared_lines(repository, span, statements, file), split_lines(file.text)
        filled = (number for number in sorted(declared) if lines[number - 1].strip())
        traced.append((to_ranges(sorted(declared)), to_ranges(filled)))
        in_doubt = declared and any(group.flagged for group in record.groups)
        others = (number for number in to_lines(file.added) if in_doubt and number not in declared)
        rest.append(replace(file, added=to_ranges(others)))
    suspect = flagged_alone(scanner, rest, as_tree=True)
    return [Traced(*its, to_ranges(sorted(suspect.get(at, ())))) for at, its in enumerate(traced)]
