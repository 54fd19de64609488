"""Find the flagged lines of a change that its target already holds, or once held.

Only the target's own line of first parents counts. What a merged branch added and removed again
was never judged, and neither was code in a file that is not scored.
"""

import re
import stat
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import PurePosixPath

from codeaudit.config.schema import FailOn
from codeaudit.config.setup import Setup
from codeaudit.core.changes import FileChange, to_lines
from codeaudit.diffs.attributes import MAX_ATTRIBUTES_BYTES, attribute_files
from codeaudit.diffs.descent import Original, anchors
from codeaudit.diffs.loading import Listing, Selection, read_changes
from codeaudit.diffs.sources import reason_by_kind, sizes_of
from codeaudit.git.blobs import diff_blobs
from codeaudit.git.defaults import clone_defaults, server_defaults
from codeaudit.git.entries import Entry, Version
from codeaudit.git.history import files_holding, list_mainline, list_steps
from codeaudit.git.repository import GitError, Repository, pathspec
from codeaudit.git.revisions import commit_times, is_ancestor, parents_beyond
from codeaudit.git.snapshot import Snapshot
from codeaudit.languages.skips import MAX_FILE_BYTES
from codeaudit.plumbing.sequences import unique
from codeaudit.plumbing.text import split_lines
from codeaudit.provenance.gather import gather
from codeaudit.provenance.lines import declared_paths
from codeaudit.provenance.statement import Work

# So many of the target's commits are searched for the flagged paths, and so many for any other.
_COMMITS_BY_PATH, _COMMITS_BY_CONTENT = 20_000, 500
_EDITS_SEARCHED = 5_000
_PATHS_SEARCHED = 500
_LINES_SOUGHT = 40
_SHARED_LINES = 3
_FILES_COMPARED = 20
_PICKED = r"\(cherry picked from commit ([0-9a-f]{40,64})\)"

Doubts = Mapping[FileChange, Sequence[int]]
"""Each file has the lines that would be findings."""


def find_held(
    repository: Repository, setup: Setup, work: Work, doubts: Doubts
) -> dict[FileChange, set[int]]:
    held: dict[FileChange, set[int]] = {}
    # Advice still points out undeclared code that is pasted again, rather than brought back by git.
    is_gate = setup.settings.ever_rejects(FailOn.UNDECLARED)
    takes_any = is_gate or work.reverts or _picked(work)
    for target in _targets(repository, work):
        for versions in _candidates(repository, target, doubts):
            if versions and not takes_any:
                versions = _with_declared_work(repository, setup, target, versions)
            for source in _judged(repository, setup, target, versions):
                original = Original(split_lines(source.text))
                for file in doubts:
                    if _may_excuse(setup, source.path, file.path):
                        rows = original.copies_in(split_lines(file.text))
                        if lines := {row + 1 for row in rows}.intersection(to_lines(file.added)):
                            held.setdefault(file, set()).update(lines)
            if all(held.get(file, set()).issuperset(lines) for file, lines in doubts.items()):
                return held
    return held


def _picked(work: Work) -> list[str]:
    return [
        c for statement in work.statements.values() for c in re.findall(_PICKED, statement.message)
    ]


def _targets(repository: Repository, work: Work) -> Iterator[str]:
    """A cherry-pick that names a commit of the default branch brings code that was judged there."""
    if work.span.target:
        yield work.span.target
    picked = list(repository.describe_objects(f"{commit}^{{commit}}" for commit in _picked(work)))
    if not picked:
        return
    defaults = clone_defaults if repository.has_work_tree else server_defaults
    own = set(filter(None, work.statements))
    for tip in (branch.commit for branch in defaults(repository).candidates[:1]):
        # Once the branch has a commit of the change itself, it would excuse whatever that adds.
        is_apart = tip != work.span.target and own <= parents_beyond(repository, own, [tip]).keys()
        if is_apart and any(is_ancestor(repository, commit, tip) for commit in picked):
            yield tip


def _may_excuse(setup: Setup, source: str, path: str) -> bool:
    """Code from a path where anything goes is new to a path with a policy."""
    rejects = setup.settings.rejects
    return rejects(FailOn.UNDECLARED, source) or not rejects(FailOn.UNDECLARED, path)


def _candidates(repository: Repository, target: str, doubts: Doubts) -> Iterator[list[Version]]:
    """Yield files of the target that share lines with these, the cheapest search first."""
    mainline = list_mainline(repository, target, _COMMITS_BY_PATH)
    texts = {file: split_lines(file.text) for file in doubts}
    lines = [[texts[file][number - 1] for number in numbers] for file, numbers in doubts.items()]
    paths = [file.path for file in doubts][:_PATHS_SEARCHED]
    yield _removed(repository, mainline, paths, lines)
    yield _present(repository, target, paths, lines)
    yield _removed(repository, mainline[:_COMMITS_BY_CONTENT], [], lines)


def _removed(
    repository: Repository, steps: list[list[str]], paths: list[str], lines: list[list[str]]
) -> list[Version]:
    """For each file's lines, find the versions from which these steps removed the most of them."""
    listed = (file for files in list_steps(repository, steps, paths) for file in files)
    edits = [(old, f.new) for f in listed if (old := f.olds[0]) and not reason_by_kind(old)]
    del edits[_EDITS_SEARCHED:]
    sizes = sizes_of(repository, [version for edit in edits for version in edit if version])

    def blob(version: Version | None) -> str:
        fits = version and version.is_file and 0 <= sizes.get(version.content, -1) <= MAX_FILE_BYTES
        return str(version.content) if version and fits else ""

    edits = [edit for edit in edits if blob(edit[0])]
    patches = diff_blobs(repository, [(blob(old), blob(new)) for old, new in edits])
    sought = [anchors("\n+".join(["", *its]).encode(), b"+") for its in lines]
    anywhere, found = set().union(*sought), []
    hits = [(old, anchors(p, b"-") & anywhere) for (old, _), p in zip(edits, patches, strict=True)]
    hits = [hit for hit in hits if len(hit[1]) >= _SHARED_LINES]
    for wanted in sought:
        for _ in range(_FILES_COMPARED) if hits else ():
            old, shared = max(hits, key=lambda hit: len(hit[1] & wanted))
            if len(shared & wanted) < _SHARED_LINES:
                break
            found.append(old)
            wanted -= shared
    return unique(found)


def _present(
    repository: Repository, target: str, paths: list[str], lines: list[list[str]]
) -> list[Version]:
    # Long lines from all through the code tell a copy best.
    every = [line.strip() for its in lines for line in its if 20 < len(line.strip()) < 300]
    every = [line for line in every if line.isascii() and line.isprintable()]
    step = max(-(-len(every) // _LINES_SOUGHT), 4)
    sought = [max(every[start : start + step], key=len) for start in range(0, len(every), step)]
    suffixes = unique(re.sub(r"[^A-Za-z0-9.]", "?", PurePosixPath(path).suffix) for path in paths)
    holding: list[str] = []
    # A partial clone may lack some of the files, and then none excuses anything.
    with suppress(GitError):
        holding = files_holding(repository, target, sought, suffixes) if sought else []
    named = {f"{target}:{path}": path for path in holding[: max(_FILES_COMPARED, 2 * len(paths))]}
    found = repository.describe_objects(named)
    return [Version(named[name], stat.S_IFREG, blob) for name, (blob, _, _) in found.items()]


def _with_declared_work(
    repository: Repository, setup: Setup, target: str, files: list[Version]
) -> list[Version]:
    paths = [file.path for file in files]
    pathspecs = map(pathspec, paths)
    commits = list(commit_times(repository, target, f"-{_COMMITS_BY_CONTENT}", "--", *pathspecs))
    declared = declared_paths(repository, gather(repository, commits, setup.signatures), paths)
    return [file for file in files if file.path in declared]


def _judged(
    repository: Repository, setup: Setup, target: str, versions: list[Version]
) -> list[FileChange]:
    """Read those of the files that a scan would have scored."""
    if not versions:
        return []
    names = attribute_files(version.path for version in versions)
    attributes = Snapshot(repository, target).read(*names, max_size=MAX_ATTRIBUTES_BYTES)
    listings = [Listing([[Entry(None, version)]], attributes) for version in versions]
    selection = Selection(excluded=setup.settings.exclude, families=setup.selection.families)
    return [
        file for change in read_changes(repository, listings, selection) for file in change.files
    ]
