"""Find the tree that a baseline was saved from, for the files that it has no marks of."""

import os
from collections.abc import Iterable
from contextlib import suppress

from msgspec.structs import replace

from codeaudit.audit.baseline_files import Baseline, joined_marks
from codeaudit.audit.trees import Tree
from codeaudit.git.entries import Version, version_on_disk
from codeaudit.git.revisions import commit_spans, commit_times, find_commit, first_to_hold

_COMMITS_TRIED = 50
_PATHS_TRIED = 1_000


def saved_tree(baseline: Baseline, tree: Tree, doubted: Iterable[str]) -> Tree:
    """Return as much of it as can be established, which may be nothing."""
    commit = _saved_commit(baseline, tree)
    versions = tree.at(commit).versions if commit else {}
    # A CI job fetches all its files anew, so their times say nothing.
    if baseline.stamp and not os.environ.get("CI"):
        files = (tree.versions[path] for path in doubted)
        versions |= {file.path: file for file in files if _is_older(file, tree, baseline.stamp[1])}
    return replace(tree, versions=versions)


def _saved_commit(baseline: Baseline, tree: Tree) -> str | None:
    """Format 1 names no commit. Dates can be forged, so it is sought by content alone."""
    repository, tip = tree.repository, tree.commit
    if not repository or not tip or not baseline.stamp:
        return find_commit(repository, baseline.commit or "") if repository else None
    guesses = []
    if adding := first_to_hold(repository, tip, baseline.stamp[0]):
        guesses += [*commit_spans(repository, [adding])[0].bases[:1], adding]
    # The commit that brought the listed files into their state is no later than the saved one.
    if paths := [f":(top,literal){path}" for path in baseline.marks][:_PATHS_TRIED]:
        guesses += commit_times(repository, tip, f"-{_COMMITS_TRIED}", "--", *paths)
    for commit in guesses:
        texts = tree.at(commit).texts(baseline.marks)
        if {path: joined_marks(text) for path, text in texts} == baseline.marks:
            return commit
    return None


def _is_older(file: Version, tree: Tree, time: float) -> bool:
    with suppress(OSError):
        on_disk = version_on_disk(tree.repository.root, file.path) if tree.repository else file
        return os.lstat(on_disk.content).st_mtime < time and on_disk.blob_id == file.blob_id
    return False
