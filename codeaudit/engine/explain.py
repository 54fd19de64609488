"""Why the group at one line scored as it did."""

import os
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from codeaudit.config.settings import Request
from codeaudit.config.setup import choose_rules, own_rules
from codeaudit.core.changes import Change
from codeaudit.core.errors import CodeauditError
from codeaudit.core.results import Group
from codeaudit.detection.detector import Scanner, logit
from codeaudit.detection.features.hashing import Family
from codeaudit.detection.files import regroup
from codeaudit.detection.model import load_model
from codeaudit.detection.reasons import FAMILY_NAMES, Contributions, Term
from codeaudit.diffs.attributes import attribute_files
from codeaudit.diffs.loading import Listing, Selection, load_changes, read_changes
from codeaudit.engine.scan import choose_span
from codeaudit.git.entries import Entry, version_on_disk
from codeaudit.git.repository import GitError, Repository
from codeaudit.git.snapshot import Snapshot
from codeaudit.plumbing.text import split_lines

_TERMS = 8


@dataclass(frozen=True, slots=True)
class Explanation:
    """Weights are logits. The families and the trees' correction add up to the group's own."""

    group: Group
    scope: str
    """What the group was cut from, in words."""
    lines: list[tuple[int, str, float]]
    """Number, text and weight."""
    families: dict[str, float]
    correction: float
    raising: list[Term]
    lowering: list[Term]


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
    """None where no change was named, and there is none here that adds the line."""
    named = staged or revisions is not None
    try:
        repository = Repository()
        span = choose_span(repository, revisions, staged)
    except CodeauditError:
        if named:
            raise
        return None
    rules = choose_rules(repository, request, span.target, [span.head])
    (change,) = load_changes(repository, [span], rules.selection)
    # Reports give paths from the top, and a shell completes them from here.
    nearby = Path(os.path.relpath(path, repository.root)).as_posix()
    found = next((name for name in (nearby, path) if _covers(change, name, line)), None)
    if not found and not named:
        return None
    return _explain(Scanner(rules.settings), change, found or nearby, line, span.description, False)


def explain_file(path: str, line: int, request: Request) -> Explanation:
    here = Path.cwd()
    root = Repository().root if _in_repository() else here
    path = Path(os.path.relpath(path, root)).as_posix() if os.path.lexists(path) else path
    if (root / path).is_dir():
        raise CodeauditError(f"{path} is a directory")
    source = Snapshot(root)
    rules = own_rules(source, request)
    inside = attribute_files([] if path.startswith("../") else [path])
    listing = Listing([[Entry(None, version_on_disk(root, path))]], source.read(*inside))
    (change,) = read_changes(None, [listing], Selection(excluded=rules.config.exclude))
    return _explain(Scanner(rules.settings), change, path, line, "the whole file", True)


def _explain(
    scanner: Scanner, change: Change, path: str, line: int, scope: str, as_tree: bool
) -> Explanation:
    """The whole change is judged, since that decides whether the group is flagged."""
    (result,) = scanner.judge([change], as_tree, with_evidence=False)
    if reasons := [file.reason for file in result.skipped if file.path == path]:
        raise CodeauditError(f"{path} is not scored: {reasons[0]}")
    groups = [group for group in result.groups if group.path == path]
    if not groups or not _covers(change, path, line):
        raise CodeauditError(f"{path}:{line} is not among the scored lines of {scope}")
    # A blank line between two groups belongs to the one below it.
    group = next((group for group in groups if line <= group.end_line), groups[-1])
    file = change.files[group.file]
    contributions = Contributions(
        load_model(scanner.model_path).lexicon, [regroup(file, [group.ranges])]
    )
    totals, text = contributions.family_totals[0].tolist(), split_lines(file.text)

    def strongest(sign: int) -> list[Term]:
        terms = [
            t for family in Family for t in islice(contributions.terms(0, family, sign), _TERMS)
        ]
        return sorted(terms, key=lambda term: -sign * term.weight)[:_TERMS]

    return Explanation(
        group,
        scope,
        lines=[(n, text[n - 1], weight) for n, weight in contributions.line_totals().items()],
        families={FAMILY_NAMES[family]: totals[family] for family in Family},
        correction=logit(group.score) - sum(totals),
        raising=strongest(1),
        lowering=strongest(-1),
    )
