"""Why the group at one line scored as it did."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from codeaudit.config.schema import Request
from codeaudit.config.setup import choose_setup, own_setup
from codeaudit.core.changes import Change, FileChange
from codeaudit.core.errors import CodeauditError
from codeaudit.core.findings import Group
from codeaudit.core.results import Explanation
from codeaudit.detection.contributions import Term
from codeaudit.detection.detector import logit
from codeaudit.detection.features.hashing import Family
from codeaudit.detection.header import ModelFile
from codeaudit.detection.reasons import reasons
from codeaudit.detection.scorer import Scorer
from codeaudit.diffs.attributes import attribute_files
from codeaudit.diffs.loading import Listing, Selection, load_changes, read_changes
from codeaudit.engine.calibrate import refitted
from codeaudit.engine.messages import Support, Supported, add_support
from codeaudit.engine.scan import choose_span
from codeaudit.git.entries import Entry, version_on_disk
from codeaudit.git.repository import GitError, Repository
from codeaudit.git.snapshot import Snapshot
from codeaudit.plumbing.text import split_lines
from codeaudit.provenance.gather import gather_span

_TERMS = 8
_QUOTE_LENGTH = 36
# Bare punctuation would tell a reader nothing.
_TELLING = re.compile(r"[A-Za-z]{2}|[^\x00-\x7f]")
_FAMILY_NAMES = {
    Family.CODE: "code",
    Family.COMMENTS: "comment wording",
    Family.STRINGS: "string wording",
    Family.NAMES: "naming",
    Family.SHAPES: "punctuation and spacing",
    Family.SYNTAX: "constructs",
    Family.LEAVES: "use of names",
    Family.LINES: "line patterns",
    Family.COMMENT_FORM: "comment style",
    Family.COMMENT_LETTERS: "spelling in comments",
    Family.COMMENT_STEMS: "words in comments",
    Family.COMMENT_PATTERNS: "sentence patterns",
    Family.COMMENT_PLACEMENT: "comment placement",
}


def _in_repository() -> bool:
    try:
        return Repository().has_work_tree
    except GitError:
        return False


def _covers(change: Change, path: str, line: int) -> bool:
    files = (file for file in change.files if file.path == path)
    return any(first <= line <= last for file in files for first, last in file.added)


def explain_change(
    path: str, line: int, request: Request, revisions: str | None, staged: bool
) -> Explanation | None:
    """Return None where no change was named, and there is none here that adds the line."""
    named = staged or revisions is not None
    try:
        repository = Repository()
        span = choose_span(repository, revisions, staged, request)
    except CodeauditError:
        if named:
            raise
        return None
    setup = choose_setup(repository, request, span.target, [span.head])
    (change,) = load_changes(repository, [span], setup.selection)
    # Reports give paths from the top, and a shell completes them from here.
    nearby = Path(os.path.relpath(path, repository.root)).as_posix()
    found = next((name for name in (nearby, path) if _covers(change, name, line)), None)
    if not found and not named:
        return None
    # The whole change is judged, since that decides whether the group is flagged.
    setup = refitted(repository, setup)
    (by_code,) = setup.detector.assess([change], with_evidence=False)
    statements = gather_span(repository, span, setup.signatures).statements
    judged = add_support(setup, change, by_code, list(statements.values()))
    explanation = _explain(judged, change, found or nearby, line, span.description)
    if not explanation.group.flagged:
        return explanation
    return replace(
        explanation,
        rarity=judged.detector.rarity(judged.assessment.score),
        tipped_by=judged.support.source if judged.tipped else None,
    )


def explain_file(path: str, line: int, request: Request) -> Explanation:
    here = Path.cwd()
    root = Repository().root if _in_repository() else here
    path = Path(os.path.relpath(path, root)).as_posix() if os.path.lexists(path) else path
    if (root / path).is_dir():
        raise CodeauditError(f"{path} is a directory")
    source = Snapshot(root)
    setup = own_setup(source, request)
    inside = attribute_files([] if path.startswith("../") else [path])
    listing = Listing([[Entry(None, version_on_disk(root, path))]], source.read(*inside))
    (change,) = read_changes(None, [listing], Selection(excluded=setup.settings.exclude))
    (assessment,) = setup.detector.assess([change], as_tree=True, with_evidence=False)
    judged = Supported(assessment, setup.detector, Support())
    return _explain(judged, change, path, line, "the whole file")


def _explain(judged: Supported, change: Change, path: str, line: int, context: str) -> Explanation:
    result = judged.assessment
    if skips := [file.reason for file in result.skipped if file.path == path]:
        raise CodeauditError(f"{path} is not scored: {skips[0]}")
    groups = [group for group in result.groups if group.path == path]
    if not groups or not _covers(change, path, line):
        raise CodeauditError(f"{path}:{line} is not among the scored lines of {context}")
    # A blank line between two groups belongs to the one below it.
    group = next((group for group in groups if line <= group.end_line), groups[-1])
    file = next(file for file in change.files if file.path == path)
    return explain_group(judged.detector.model, file, group, context)


def explain_group(model: ModelFile, file: FileChange, group: Group, context: str) -> Explanation:
    contributions = Scorer(model).contributions([(file, [group.ranges])])
    totals, text = contributions.family_totals[0].tolist(), split_lines(file.text)
    lines = contributions.lines(0)
    parts = sorted(((totals[family], _FAMILY_NAMES[family], "") for family in Family), reverse=True)
    parts.append((logit(group.score) - sum(totals), "layout and combinations (the trees)", ""))
    return Explanation(
        group,
        context,
        lines=[(own.number, text[own.number - 1], own.weight) for own in lines],
        parts=parts,
        raising=list(islice(_rows(contributions.terms(lines, 1)), _TERMS)),
        lowering=list(islice(_rows(contributions.terms(lines, -1)), _TERMS)),
        reasons=reasons(contributions, 0, text) if group.flagged else (),
    )


def _rows(terms: Iterator[Term]) -> Iterator[tuple[float, str, str]]:
    """Leave out the terms that cannot be shown, such as letters that parsing folded into one."""
    for term in terms:
        if term.construct or ("é" not in term.text and _TELLING.search(term.text)):
            text = term.text[: _QUOTE_LENGTH - 1] + "…" * (len(term.text) >= _QUOTE_LENGTH)
            where = f"{_FAMILY_NAMES[term.family]}, line {term.line}"
            yield term.weight, term.construct or f"“{text}”", where
