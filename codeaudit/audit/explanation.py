"""Why an audit judged the group at one line as it did."""

import os
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from codeaudit.audit.attribution import Attribution, Part
from codeaudit.audit.examination import infer_calibrated, setup_of, trace_tree
from codeaudit.audit.records import read_records
from codeaudit.audit.trees import Tree, tree_at
from codeaudit.config.schema import Request
from codeaudit.core.changes import FileChange
from codeaudit.core.errors import CodeauditError
from codeaudit.core.results import Explanation
from codeaudit.diffs.sources import code_in
from codeaudit.engine.explain import explain_group
from codeaudit.git.hunks import kept_lines
from codeaudit.git.repository import GitError, Repository
from codeaudit.git.revisions import find_commit, resolve
from codeaudit.git.snapshot import Snapshot
from codeaudit.plumbing.progress import Progress
from codeaudit.plumbing.text import decode


def explain_audited(
    path: str, line: int, request: Request, revision: str | None, progress: Progress
) -> Explanation | None:
    """Without a revision the line is one on disk, and None means that HEAD does not hold it."""
    try:
        repository = Repository(Repository().root)
    except GitError:
        if revision:
            raise
        return None
    if not (
        commit := resolve(repository, revision) if revision else find_commit(repository, "HEAD")
    ):
        return None
    tree = tree_at(repository, commit)
    # Reports give paths from the top, and a shell completes them from here.
    nearby = Path(os.path.relpath(path, repository.root)).as_posix()
    is_here = nearby in tree.versions or (not revision and os.path.lexists(path))
    path = nearby if is_here else path
    if (text := dict(tree.texts([path])).get(path)) is None:
        if revision:
            raise CodeauditError(f"{revision} has no file {path} that can be scored")
        return None
    if repository.has_work_tree and not revision:
        on_disk = decode(Snapshot(repository.root).read(path).get(path, b""))
        if not (line := kept_lines(text, code_in(path, on_disk)).get(line, 0)):
            return None
    return _explain(tree, path, text, line, request, revision, progress)


def _explain(
    tree: Tree,
    path: str,
    text: str,
    line: int,
    request: Request,
    revision: str | None,
    progress: Progress,
) -> Explanation:
    setup = setup_of(tree, request, revision)
    _, attribution = trace_tree(tree, setup, progress)
    (record,) = read_records(tree, [tree.versions[path]], attribution, setup, progress)
    if record.skipped:
        raise CodeauditError(f"{path} is not scored: {record.skipped.reason}")
    cuts = [(span, n) for n, its in enumerate(record.parts) for ranges, _ in its for span in ranges]
    if not cuts or not 0 < line <= text.count("\n"):
        raise CodeauditError(f"{path}:{line} is not among the scored lines of the audit")
    # A blank line between two groups belongs to the one below it.
    span, number = min((cut for cut in cuts if line <= cut[0][1]), default=max(cuts))
    part = [*attribution.parts.get(path, ()), None][number]
    files = [tree.versions[own] for own in sorted({path, *_judged_with(part, attribution)})]
    records = read_records(tree, files, attribution, setup, progress)
    groups = infer_calibrated(tree, records, attribution, setup)[path]
    group = next(group for group in groups if span in group.ranges)
    file = FileChange.whole(path, group.language, text)
    explanation = explain_group(setup.detector.model, file, group, _context(tree, part))
    return replace(explanation, rarity=group.rarity, tipped_by=group.tipped_by)


def _judged_with(part: Part | None, attribution: Attribution) -> Iterator[str]:
    """All that remains of a commit decides which of its groups are flagged."""
    if part and part.is_judged:
        for path, parts in attribution.parts.items():
            if any(own.origin.commit == part.origin.commit for own in parts):
                yield path


def _context(tree: Tree, part: Part | None) -> str:
    audit = f"the audit of {str(tree.commit)[:12]}"
    if not part:
        return f"{audit}, by itself, as the clone lacks its history"
    origin = part.origin
    context = f"{audit}, with what remains of commit {origin.commit[:12]}, dated {origin.date}"
    if origin.agent:
        return f"{context}, which declares these lines"
    if origin.before_ai:
        return f"{context}, which is older than coding assistants"
    return f"{context}, where these lines were no new code" if part.is_routine else context
