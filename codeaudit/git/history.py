"""A history's commits in the order of their arrival, and the files that each one changed."""

import re
from collections.abc import Callable, Iterator, Sequence

from msgspec import Struct

from codeaudit.git.blobs import find_renames
from codeaudit.git.entries import Version
from codeaudit.git.repository import GitError, Repository, pathspec, to_bytes, to_text

_RAW = ("diff-tree", "--stdin", "-r", "--always", "--raw", "-z", "--no-abbrev", "--no-renames")


class Commit(Struct, frozen=True):
    id: str
    parents: tuple[str, ...]
    """A shallow clone shows none at its edge."""
    authored: int
    committed: int
    landing: str
    """This commit of the tip's own line of first parents brought it: a merge, or itself."""


class Changed(Struct, frozen=True):
    """A file as a commit left it, and as each of the commit's parents has it."""

    new: Version | None
    olds: list[Version | None]


def list_history(repository: Repository, tip: str, bases: Sequence[str] = ()) -> list[Commit]:
    """Parents come before their children, and a branch just before the merge that brought it.

    Dates play no part, and further commits on the tip only extend the list.
    """
    listed = repository.query("rev-list", "--format=%H %at %ct %P", tip, "--not", *bases, "--")
    facts = {}
    for line in to_text(listed).split("\n")[1::2]:
        commit, authored, committed, *parents = line.split(" ")
        facts[commit] = (tuple(filter(None, parents)), int(authored or 0), int(committed or 0))
    mainline = []
    while tip in facts:
        mainline.append(tip)
        tip = next(iter(facts[tip][0]), "")
    commits = []
    for landing in reversed(mainline):
        stack = [landing]
        while stack:
            if waiting := next((parent for parent in facts[stack[-1]][0] if parent in facts), None):
                stack.append(waiting)
            else:
                commit = stack.pop()
                commits.append(Commit(commit, *facts.pop(commit), landing))
    return commits


def list_changed(
    repository: Repository, commits: Sequence[str], is_wanted: Callable[[Version], bool]
) -> list[list[Changed]]:
    """A merge changes only the files that it takes whole from no parent.

    Only wanted files are read in search of renames, so a partial clone may lack the others.
    """
    listings = _list(repository, commits, "-c", "--root")
    searches: list[tuple[list[Changed], int, list[Version]]] = []
    merges: list[tuple[list[Changed], int, str]] = []
    for commit, files in zip(commits, listings, strict=True):
        for side in range(len(files[0].olds)) if files else ():
            if not (added := [f for f in files if f.new and not f.olds[side] and is_wanted(f.new)]):
                continue
            if len(files[0].olds) > 1:
                merges.append((added, side, commit))
            else:
                searches.append((added, side, _deleted(files, is_wanted)))
    # One branch may have renamed a file that the other changed.
    parents = repository.describe_objects(f"{commit}^{side + 1}" for _, side, commit in merges)
    requests = [f"{commit} {parents[f'{commit}^{side + 1}'][0]}" for _, side, commit in merges]
    for (added, side, _), files in zip(
        merges, _list(repository, requests, "--diff-filter=D"), strict=True
    ):
        searches.append((added, side, _deleted(files, is_wanted)))

    searches = [search for search in searches if search[2]]
    sides = [(gone, [file.new for file in added if file.new]) for added, _, gone in searches]
    renamed: set[int] = set()
    for (added, side, gone), pairs in zip(searches, find_renames(repository, sides), strict=True):
        for old, new in pairs:
            added[new].olds[side] = gone[old]
            renamed.add(id(gone[old]))
    return [[f for f in files if f.new or id(f.olds[0]) not in renamed] for files in listings]


def list_mainline(repository: Repository, tip: str, count: int) -> list[list[str]]:
    """List the latest commits on the line of first parents, each with that parent."""
    listed = repository.text("rev-list", "--first-parent", "--parents", f"-{count}", tip, "--")
    return [line.split()[:2] for line in listed.split("\n")]


def list_steps(
    repository: Repository, steps: Sequence[Sequence[str]], paths: Sequence[str] = ()
) -> list[list[Changed]]:
    """Each step is a commit and the parent to compare it with. No renames are sought."""
    return _list(repository, list(map(" ".join, steps)), "--root", "--", *map(pathspec, paths))


def files_holding(
    repository: Repository, commit: str, texts: Sequence[str], suffixes: Sequence[str]
) -> list[str]:
    """List the files of a commit that hold any of these texts, those with the most first."""
    options = ("-c", "-z", "-F", "-a", "--full-name", "--no-color", "--no-recurse-submodules")
    patterns = [word for text in texts for word in ("-e", text)]
    pathspecs = (f":(top)*{suffix}" for suffix in suffixes)
    output = repository.run("grep", *options, *patterns, commit, "--", *pathspecs, accept=(0, 1))
    found = re.findall(rf"{commit}:([^\0]*)\0(\d+)\n", to_text(output))
    return [path for path, _ in sorted(found, key=lambda row: -int(row[1]))]


def _deleted(files: list[Changed], is_wanted: Callable[[Version], bool]) -> list[Version]:
    return [old for file in files if not file.new and (old := file.olds[0]) and is_wanted(old)]


def _list(repository: Repository, requests: Sequence[str], *options: str) -> list[list[Changed]]:
    if not requests:
        return []
    output = repository.run(*_RAW, *options, stdin=to_bytes("\n".join(requests) + "\n"))
    listings = list(_parse(output))[1:]
    if len(listings) != len(requests):
        raise GitError("git diff-tree left out a commit: check the repository with `git fsck`")
    return listings


def _parse(output: bytes) -> Iterator[list[Changed]]:
    """Yield the files before the first commit id, then those after each."""
    fields = iter(to_text(output).split("\0")[:-1])
    files: list[Changed] = []
    for field in fields:
        if not field.startswith(":"):
            yield files
            files = []
            continue
        # The modes of all parents and of the result come first, then their blobs.
        path, words = next(fields), field.lstrip(":").split(" ")
        count = len(words) // 2
        *olds, new = (
            None if mode == "000000" else Version(path, int(mode, 8), blob)
            for mode, blob in zip(words[:count], words[count:], strict=False)
        )
        files.append(Changed(new, olds))
    yield files
