"""An accepted audit, against which only new findings count.

A baseline records what the tree held, flagged or not, so it outlasts any model and threshold.
Groups are cut anew when code moves, so it has a mark for each line and none for a group. A mark
covers the line and the one before it, without spaces, path or line number.
"""

import hashlib
import json
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from msgspec import Struct, convert, to_builtins
from msgspec.structs import replace

from codeaudit.audit.trees import Tree
from codeaudit.core.changes import MIN_CHANGE_LINES, UNSCORABLE, to_lines
from codeaudit.core.errors import CodeauditError
from codeaudit.core.findings import Group, Status
from codeaudit.engine.rules import Case
from codeaudit.git.revisions import commit_spans, commit_times, find_commit, first_to_hold
from codeaudit.plumbing.files import write_file
from codeaudit.plumbing.json_values import parse_object
from codeaudit.plumbing.text import decode, split_lines

FORMAT = 2
_ID_DIGITS = 16
_COMMITS_TRIED = 50


class Baseline(Struct, frozen=True, omit_defaults=True):
    """What one tree held when it was accepted."""

    marks: dict[str, str]
    """Each scored file has its marks, sorted and joined by spaces."""
    blobs: dict[str, str] = {}
    """Every other file has the start of its blob id."""
    commit: str | None = None
    stamp: tuple[str, float] | None = None
    """Format 1 names no commit, so the blob id and the time of its file lead to one."""


def capture(tree: Tree, scored: Iterable[str]) -> Baseline:
    marks = {path: _joined(text) for path, text in tree.texts(scored)}
    others = (file for file in tree.files if file.is_file and file.path not in marks)
    return Baseline(marks, {file.path: file.blob_id[:_ID_DIGITS] for file in others}, tree.commit)


def accept(baseline: Baseline, tree: Tree, case: Case) -> Case:
    """Set aside the findings and the unscorable files that the accepted tree held too."""
    result = case.result
    flagged = [group for group in result.groups if group.status is Status.UNDECLARED]
    unscorable = {file.path for file in result.skipped if file.reason in UNSCORABLE}
    doubted = unscorable.union(group.path for group in flagged)
    notices = list(result.notices)
    if doubted - baseline.marks.keys() and (saved := _saved_tree(baseline, tree)):
        # These files were not scored or not flagged then, under this name or one that is gone.
        wanted = (doubted | (saved.versions.keys() - tree.versions.keys())) - baseline.marks.keys()
        earlier = capture(saved, sorted(wanted))
        if baseline.stamp and saved.commit:
            notices.append(
                f"The baseline has format 1, and is taken to be of commit {saved.commit[:12]}: "
                "save it again to record its whole tree."
            )
        baseline = Baseline(earlier.marks | baseline.marks, earlier.blobs | baseline.blobs)
    blobs = set(baseline.blobs.values())
    unchanged = {p for p in doubted if tree.versions[p].blob_id[:_ID_DIGITS] in blobs}
    current = {path: _mark_lines(text) for path, text in tree.texts(doubted)}
    held = {path: marks.split() for path, marks in baseline.marks.items()}
    held |= {
        path: list(current[path].values())
        for path in unchanged & baseline.blobs.keys() & current.keys()
    }
    unchanged.update(p for p in current if sorted(current[p].values()) == held.get(p))
    known = _known_groups(flagged, current, held)
    groups = [replace(g, status=Status.BASELINED) if id(g) in known else g for g in result.groups]
    result = replace(result, groups=groups, notices=notices)
    return replace(case, result=result, accepted_paths=frozenset(unchanged))


def _mark_lines(text: str) -> dict[int, str]:
    marks, before = {}, b""
    for number, line in enumerate(split_lines(text), 1):
        if code := "".join(line.split()).encode():
            marks[number] = f"{zlib.crc32(before + code):08x}"
            before = code
    return marks


def _joined(text: str) -> str:
    """The marks are sorted, so that moving code leaves the baseline as it was."""
    return " ".join(sorted(_mark_lines(text).values()))


def _known_groups(
    groups: Iterable[Group],
    current: Mapping[str, dict[int, str]],
    held: Mapping[str, Sequence[str]],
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
    for group in sorted(groups, key=strangeness):
        marks = Counter(marks_of(group))
        known = marks & left
        new = marks.total() - known.total()
        if new < MIN_CHANGE_LINES and 3 * new <= marks.total():
            identities.add(id(group))
            left.subtract(known)
    return identities


def _saved_tree(baseline: Baseline, tree: Tree) -> Tree | None:
    """Find the tree that was accepted, if it can still be had."""
    repository, tip = tree.repository, tree.commit
    if not baseline.stamp:
        commit = repository and baseline.commit and find_commit(repository, baseline.commit)
        return tree.at(commit) if commit else None
    blob, saved_at = baseline.stamp
    if not repository or not tip:
        older = (f for f in tree.files if Path(f.content).lstat().st_mtime < saved_at)
        return replace(tree, versions={file.path: file for file in older})
    if adding := first_to_hold(repository, tip, blob):
        guesses = [*commit_spans(repository, [adding])[0].bases[:1], adding]
    else:
        times = commit_times(repository, tip, "--first-parent")
        guesses = [commit for commit, time in times.items() if time < int(saved_at)][:1]
    # Failing those, the commit that brought the listed files into their state is surely no later.
    paths = [f":(top,literal){path}" for path in baseline.marks][:1_000]
    guesses += commit_times(repository, tip, f"-{_COMMITS_TRIED}", "--", *paths) if paths else ()
    for saved in map(tree.at, guesses):
        if {path: _joined(text) for path, text in saved.texts(baseline.marks)} == baseline.marks:
            return saved
    return None


def read_baselines(path: Path) -> dict[str, Baseline]:
    """A file holds a baseline for each repository, by its name."""
    try:
        document = parse_object(text := decode(path.read_bytes()))
        if (version := document["format"]) == FORMAT:
            return convert(document["repositories"], dict[str, Baseline])
        if version != 1:
            raise CodeauditError(f"{path} has baseline format {version!r}: upgrade codeaudit")
        content = text.encode()
        stamp = (
            hashlib.sha1(b"blob %d\0%s" % (len(content), content)).hexdigest(),
            path.stat().st_mtime,
        )
        listed = convert(document["repositories"], dict[str, dict[str, str]])
        return {name: Baseline(marks, stamp=stamp) for name, marks in listed.items()}
    except (KeyError, ValueError) as error:
        raise CodeauditError(f"{path} is no baseline: write one with --save-baseline") from error


def save_baselines(baselines: Mapping[str, Baseline], path: Path) -> None:
    document = {"format": FORMAT, "repositories": to_builtins(baselines)}
    write_file(path, json.dumps(document, indent=1, sort_keys=True) + "\n")
