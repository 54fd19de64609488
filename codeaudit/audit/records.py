"""The scores of each file of a tree, part by part.

A file's record is cached whole, so an unchanged file is neither decoded nor scored again.
"""

from array import array
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

from msgspec import Struct

from codeaudit.audit.attribution import Attribution
from codeaudit.audit.trees import Tree
from codeaudit.config.setup import Setup
from codeaudit.core.changes import FileChange, Range, Skipped, SkipReason
from codeaudit.detection.detector import Detector
from codeaudit.detection.parts import Parts, score_parts
from codeaudit.detection.scorer import ScoredGroup
from codeaudit.diffs.attributes import marks
from codeaudit.diffs.loading import Listing, Selection, read_changes
from codeaudit.diffs.sources import read_texts
from codeaudit.engine.ignores import IgnoreComment, find_ignores
from codeaudit.git.entries import Entry, Version
from codeaudit.git.repository import Repository
from codeaudit.languages.registry import language_by_suffix
from codeaudit.languages.skips import size_limit
from codeaudit.plumbing.cache import Cache, cache_key
from codeaudit.plumbing.progress import Progress
from codeaudit.plumbing.sequences import batches
from codeaudit.plumbing.workers import run_jobs

# Small enough to keep every worker busy to the end, and each one's memory flat.
_JOB_BYTES = 750_000
_BINARY_PROBE = 8_000


class Record(Struct, frozen=True):
    path: str
    language: str | None
    skipped: Skipped | None
    unscored_lines: int
    parts: list[list[tuple[tuple[Range, ...], int]]] = []
    """These are the groups of each part of the file, and last those of the lines in no part.

    A group has its ranges, and its number of lines that are not blank.
    """
    logits: bytes = b""
    """These are doubles, group after group. Python's floats would take four times the room."""
    ignores: list[IgnoreComment] = []


def read_records(
    tree: Tree, files: list[Version], attribution: Attribution, setup: Setup, progress: Progress
) -> list[Record]:
    detector, settings, attributes = setup.for_worker.detector, setup.settings, tree.attributes()

    def parts_of(file: Version) -> Parts:
        return [part.ranges for part in attribution.parts.get(file.path, ())]

    def key(file: Version) -> bytes:
        state = (
            file.is_file or file.mode,
            settings.exclude(file.path),
            marks(file.path, attributes),
            parts_of(file),
        )
        return cache_key("record", detector.model.digest, file.path, identity_of(file), repr(state))

    def compute(missing: list[Version]) -> Iterator[Record]:
        jobs = [{file: parts_of(file) for file in job} for job in _jobs(tree.repository, missing)]
        selection = Selection(excluded=settings.exclude, families=detector.model.header.families)
        work = partial(_examine, tree.repository, attributes, selection, detector)
        finished = progress(run_jobs(work, jobs, settings.jobs), len(jobs), "Scoring files")
        return (record for batch in finished for record in batch)

    return Cache(settings.cache).map(compute, files, key, Record)


def identity_of(file: Version) -> str:
    on_disk = file.content if isinstance(file.content, Path) else None
    too_large = on_disk and on_disk.lstat().st_size > size_limit(file.path)
    return "never read" if too_large else file.blob_id


def _jobs(repository: Repository | None, files: list[Version]) -> list[list[Version]]:
    blobs = (str(file.content) for file in files if file.is_file)
    described = repository.describe_objects(blobs) if repository else {}

    def size(file: Version) -> int:
        if isinstance(file.content, Path):
            return file.content.lstat().st_size
        return described[file.content][2] if file.content in described else 0

    return list(batches(files, size, _JOB_BYTES))


def _examine(
    repository: Repository | None,
    attributes: Mapping[str, bytes],
    selection: Selection,
    detector: Detector,
    job: Mapping[Version, Parts],
) -> list[Record]:
    files, parts = list(job), {file.path: its for file, its in job.items()}
    listing = Listing([[Entry(None, file) for file in files]], attributes)
    (change,) = read_changes(repository, [listing], selection)
    skips, scored = {file.path: file for file in change.skipped}, {}
    scores = score_parts(detector.model, change.files, [parts[file.path] for file in change.files])
    for source, groups in zip(change.files, scores, strict=True):
        if groups is None:
            skips[source.path] = Skipped(source.path, SkipReason.TOO_DEEP)
        else:
            scored[source.path] = _scored_record(source, groups)
    # These are read only to count their lines, so a partial clone need not have them.
    skipped = [file for file in files if file.is_file and file.path in skips]
    if repository:
        present = repository.describe_objects(str(file.content) for file in skipped)
        skipped = [file for file in skipped if file.content in present]
    unscored = read_texts(repository, skipped)

    def unscored_record(file: Version) -> Record:
        lines = _count_lines(unscored.get(file.content, ""))
        return Record(file.path, language_by_suffix(file.path), skips.get(file.path), lines)

    return [scored.get(file.path) or unscored_record(file) for file in files]


def _count_lines(text: str) -> int:
    return 0 if "\0" in text[:_BINARY_PROBE] else sum(map(bool, map(str.strip, text.split("\n"))))


def _scored_record(file: FileChange, parts: list[list[ScoredGroup]]) -> Record:
    ungrouped = max(_count_lines(file.text) - sum(group[1] for its in parts for group in its), 0)
    cuts = [[group[:2] for group in its] for its in parts]
    logits = array("d", [logit for its in parts for group in its for logit in group[2]]).tobytes()
    return Record(file.path, file.language, None, ungrouped, cuts, logits, find_ignores(file))
