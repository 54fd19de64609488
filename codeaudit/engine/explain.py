"""Why the group at one line scored as it did."""

import os
from itertools import islice
from pathlib import Path

from codeaudit.config.schema import Request
from codeaudit.config.setup import choose_setup, own_setup
from codeaudit.core.changes import Change
from codeaudit.core.errors import CodeauditError
from codeaudit.core.results import Explanation
from codeaudit.detection.detector import Detector, logit
from codeaudit.detection.features.hashing import Family
from codeaudit.detection.reasons import FAMILY_NAMES
from codeaudit.detection.scorer import Scorer
from codeaudit.diffs.attributes import attribute_files
from codeaudit.diffs.loading import Listing, Selection, load_changes, read_changes
from codeaudit.engine.calibrate import refitted
from codeaudit.engine.scan import choose_span
from codeaudit.git.entries import Entry, version_on_disk
from codeaudit.git.repository import GitError, Repository
from codeaudit.git.snapshot import Snapshot
from codeaudit.plumbing.text import split_lines

_TERMS = 8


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
        span = choose_span(repository, revisions, staged)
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
    detector = refitted(repository, setup).detector
    return _explain(detector, change, found or nearby, line, span.description, False)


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
    return _explain(setup.detector, change, path, line, "the whole file", True)


def _explain(
    detector: Detector, change: Change, path: str, line: int, context: str, as_tree: bool
) -> Explanation:
    """The whole change is judged, since that decides whether the group is flagged."""
    (result,) = detector.assess([change], as_tree, with_evidence=False)
    if reasons := [file.reason for file in result.skipped if file.path == path]:
        raise CodeauditError(f"{path} is not scored: {reasons[0]}")
    groups = [group for group in result.groups if group.path == path]
    if not groups or not _covers(change, path, line):
        raise CodeauditError(f"{path}:{line} is not among the scored lines of {context}")
    # A blank line between two groups belongs to the one below it.
    group = next((group for group in groups if line <= group.end_line), groups[-1])
    file = next(file for file in change.files if file.path == path)
    contributions = Scorer(detector.model).contributions([(file, [group.ranges])])
    totals, text = contributions.family_totals[0].tolist(), split_lines(file.text)

    def strongest(sign: int) -> list[tuple[float, str, str]]:
        terms = [
            t for family in Family for t in islice(contributions.terms(0, family, sign), _TERMS)
        ]
        chosen = sorted(terms, key=lambda term: -sign * term.weight)[:_TERMS]
        return [(t.weight, t.words, f"{FAMILY_NAMES[t.family]}, line {t.line}") for t in chosen]

    parts = sorted(((totals[family], FAMILY_NAMES[family], "") for family in Family), reverse=True)
    parts.append((logit(group.score) - sum(totals), "layout and combinations (the trees)", ""))
    return Explanation(
        group,
        context,
        lines=[(n, text[n - 1], weight) for n, weight in contributions.line_totals().items()],
        parts=parts,
        raising=strongest(1),
        lowering=strongest(-1),
    )
