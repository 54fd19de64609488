"""What the code alone says about each file of a tree.

A file's record is cached whole, so an unchanged file is neither decoded nor scored again.
"""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import astuple, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from codeaudit.audit.trees import Tree
from codeaudit.config.setup import Rules
from codeaudit.core.changes import FileChange, SkipReason
from codeaudit.core.results import Evidence, Group, Status
from codeaudit.detection.detector import Scanner
from codeaudit.diffs.attributes import marks
from codeaudit.diffs.loading import Listing, Selection, read_changes
from codeaudit.diffs.sources import read_texts
from codeaudit.engine.ignores import apply_ignores
from codeaudit.git.entries import Entry, Version
from codeaudit.git.repository import Repository
from codeaudit.languages.imports import list_imports
from codeaudit.languages.registry import language_by_suffix
from codeaudit.languages.skips import size_limit
from codeaudit.plumbing.cache import Cache, cache_key
from codeaudit.plumbing.progress import Progress
from codeaudit.plumbing.workers import run_jobs

# Small enough to keep every worker busy to the end, and each one's memory flat.
_JOB_BYTES = 750_000
_BINARY_PROBE = 8_000

Stored = list[Any]
"""A record as the cache and the pipes carry it."""


@dataclass(frozen=True, slots=True)
class Record:
    path: str
    language: str | None
    skipped: SkipReason | None
    unscored_lines: int
    groups: list[Group]
    imports: list[str]
    """Only of a file with a flagged group."""
    notices: list[str]


def read_records(tree: Tree, rules: Rules, progress: Progress) -> list[Record]:
    scanner = Scanner(replace(rules.settings, jobs=1))
    attributes, excluded = tree.attributes(), rules.config.exclude
    basis = f"record {scanner.cache_id} {scanner.thresholds}"

    def key(file: Version) -> bytes:
        circumstances = (
            file.is_file or file.mode,
            excluded(file.path),
            marks(file.path, attributes),
        )
        return cache_key(basis, file.path, _identity(file), repr(circumstances))

    def compute(missing: list[Version]) -> Iterator[Stored]:
        jobs = list(_jobs(tree.repository, missing))
        work = partial(_examine, tree.repository, attributes, Selection(excluded=excluded), scanner)
        finished = progress(run_jobs(work, jobs, rules.settings.jobs), len(jobs), "Scoring files")
        return (stored for batch in finished for stored in batch)

    files = tree.files
    stored = Cache(rules.settings.cache).map(compute, files, key)
    return [_restore(file.path, its) for file, its in zip(files, stored, strict=True)]


def _identity(file: Version) -> str:
    if isinstance(file.content, str):
        return file.content
    if not file.is_file or file.content.stat().st_size > size_limit(file.path):
        return "never read"
    return hashlib.sha256(file.content.read_bytes()).hexdigest()


def _jobs(repository: Repository | None, files: list[Version]) -> Iterator[list[Version]]:
    blobs = (str(file.content) for file in files if file.is_file)
    described = repository.describe_objects(blobs) if repository else {}
    job: list[Version] = []
    size = 0
    for file in files:
        job.append(file)
        if isinstance(file.content, Path):
            size += file.content.lstat().st_size
        elif file.content in described:
            size += described[file.content][2]
        if size >= _JOB_BYTES or file is files[-1]:
            yield job
            job, size = [], 0


def _examine(
    repository: Repository | None,
    attributes: Mapping[str, bytes],
    selection: Selection,
    scanner: Scanner,
    files: list[Version],
) -> list[Stored]:
    listing = Listing([[Entry(None, file) for file in files]], attributes)
    (change,) = read_changes(repository, [listing], selection)
    (result,) = scanner.judge([change], as_tree=True)
    groups: dict[str, list[Group]] = {}
    for group in result.groups:
        groups.setdefault(group.path, []).append(group)
    reasons = {file.path: file.reason for file in result.skipped}
    sources = {file.path: file for file in change.files if file.path not in reasons}
    # These are read only to count their lines, so a partial clone need not have them.
    skipped = [file for file in files if file.is_file and file.path in reasons]
    if repository:
        present = repository.describe_objects(str(file.content) for file in skipped)
        skipped = [file for file in skipped if file.content in present]
    unscored = read_texts(repository, skipped)

    def store(file: Version) -> Stored:
        if source := sources.get(file.path):
            return _store_scored(source, groups.get(file.path, []))
        lines = _count_lines(unscored.get(file.content, ""))
        return [language_by_suffix(file.path), reasons.get(file.path), lines, [], [], []]

    return list(map(store, files))


def _count_lines(text: str) -> int:
    return 0 if "\0" in text[:_BINARY_PROBE] else sum(map(bool, map(str.strip, text.split("\n"))))


def _store_scored(file: FileChange, groups: list[Group]) -> Stored:
    notices = list(apply_ignores(file, groups))
    rows = [
        [g.ranges, g.lines, g.score, g.evidence and (g.status, *astuple(g.evidence))]
        for g in groups
    ]
    imports = list_imports(file.language, file.text) if any(g.flagged for g in groups) else []
    ungrouped = max(_count_lines(file.text) - sum(group.lines for group in groups), 0)
    return [file.language, None, ungrouped, rows, imports, notices]


def _restore(path: str, stored: Stored) -> Record:
    language, reason, unscored_lines, rows, imports, notices = stored
    groups = []
    for ranges, lines, score, finding in rows:
        group = Group(path, language, tuple(map(tuple, ranges)), lines, score)
        if finding:
            status, fingerprint, region, column, excerpt, reasons = finding
            group.flagged, group.status = True, Status(status)
            group.evidence = Evidence(
                fingerprint, tuple(region), column, tuple(excerpt), tuple(reasons)
            )
        groups.append(group)
    skipped = SkipReason(reason) if reason else None
    return Record(path, language, skipped, unscored_lines, groups, imports, notices)
