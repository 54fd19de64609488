"""Set aside what an accepted audit already held, so that only new findings count."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress

from msgspec.structs import replace

from codeaudit.audit.baseline_files import ID_DIGITS, Baseline, capture, joined_marks, mark_lines
from codeaudit.audit.trees import Tree
from codeaudit.core.changes import MIN_CHANGE_LINES, UNSCORABLE, to_lines
from codeaudit.core.findings import Group, Status
from codeaudit.engine.rules import Case
from codeaudit.git.entries import Version, version_on_disk
from codeaudit.git.repository import pathspec
from codeaudit.git.revisions import commit_spans, commit_times, find_commit, first_to_hold
from codeaudit.provenance.origins import History

_OLD_FORMAT = (
    "The baseline has format 1, which lists only the flagged files, so the rest of its tree was "
    "inferred: save it again."
)
_COMMITS_TRIED = 50
_PATHS_TRIED = 1_000


def accept(baseline: Baseline, tree: Tree, history: History | None, case: Case) -> Case:
    result = case.result
    flagged = [group for group in result.groups if group.status is Status.UNDECLARED]
    unscorable = {file.path for file in result.skipped if file.reason in UNSCORABLE}
    doubted = unscorable.union(group.path for group in flagged)
    whole = _completed(baseline, tree, doubted)
    current = {path: mark_lines(text) for path, text in tree.texts(doubted)}
    held = {path: marks.split() for path, marks in whole.marks.items()}
    for path in doubted:
        if path in whole.blobs and whole.blobs[path] == tree.versions[path].blob_id[:ID_DIGITS]:
            held[path] = sorted(current.get(path, {}).values())
    unchanged = {p for p in unscorable if held.get(p) == sorted(current.get(p, {}).values())}
    known = _known_groups(flagged, current, held)
    if history and len(known) < len(flagged) and (commit := _saved_commit(baseline, tree)):
        # A formatter or a light edit changes the marks of a line, and leaves its origin.
        now = _origin_marks(history, [tree.versions[path] for path in current])
        then = _origin_marks(history, tree.at(commit).files)
        # A line without an origin keeps its own mark, which matches nothing here.
        now = {p: {n: now[p].get(n, mark) for n, mark in its.items()} for p, its in current.items()}
        held = {path: list(marks.values()) for path, marks in then.items()}
        known |= _known_groups(flagged, now, held, first=known)
    groups = [replace(g, status=Status.BASELINED) if id(g) in known else g for g in result.groups]
    inferred = baseline.stamp and whole != replace(baseline, stamp=None)
    notices = [*result.notices, *[_OLD_FORMAT] * bool(inferred)]
    result = replace(result, groups=groups, notices=notices)
    return replace(case, result=result, accepted_paths=frozenset(unchanged))


def _completed(baseline: Baseline, tree: Tree, doubted: set[str]) -> Baseline:
    """Add the files that had no marks then, under their present name or one that is gone."""
    earlier = Baseline({})
    if unlisted := doubted - baseline.marks.keys():
        saved = saved_tree(baseline, tree, unlisted)
        gone = saved.versions.keys() - tree.versions.keys() - baseline.marks.keys()
        wanted = {path: saved.versions[path] for path in (unlisted | gone) & saved.versions.keys()}
        earlier = capture(replace(saved, versions=wanted), sorted(wanted))
    return Baseline(earlier.marks | baseline.marks, earlier.blobs | baseline.blobs)


def _origin_marks(history: History, files: Sequence[Version]) -> dict[str, dict[int, str]]:
    """Mark each line by where it was first written. Lines that were one share one mark."""
    marks: dict[str, dict[int, str]] = {}
    for path, stretches in history.trace(files).items():
        own, previous = marks.setdefault(path, {}), ""
        for stretch in stretches:
            for line in range(stretch.first, stretch.last + 1):
                mark = f"{stretch.commit} {stretch.path} {stretch.line + line - stretch.first}"
                own[line], previous = "" if mark == previous else mark, mark
    return marks


def _known_groups(
    groups: Iterable[Group],
    current: Mapping[str, dict[int, str]],
    held: Mapping[str, Sequence[str]],
    first: Collection[int] = (),
) -> set[int]:
    """Each accepted line excuses one line, so a further copy of accepted code is new."""
    left = Counter(mark for marks in held.values() for mark in marks)
    at_path = {path: set(held.get(path, ())) for path in current}

    def marks_of(group: Group) -> list[str]:
        return list(filter(None, map(current[group.path].get, to_lines(group.ranges))))

    def strangeness(group: Group) -> float:
        return sum(mark not in at_path[group.path] for mark in marks_of(group)) / group.lines

    identities = set()
    # Code that stayed in its file claims its lines before any copy can.
    for group in sorted(groups, key=lambda group: (id(group) not in first, strangeness(group))):
        marks = Counter(marks_of(group))
        known = marks & left
        new = marks.total() - known.total()
        if new < MIN_CHANGE_LINES and 3 * new <= marks.total():
            identities.add(id(group))
            left.subtract(known)
    return identities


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
    if paths := list(map(pathspec, baseline.marks))[:_PATHS_TRIED]:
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
