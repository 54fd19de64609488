"""Compare chosen blobs, any number in one process, whatever commits they belong to.

The blobs are listed in scratch trees under numbers for names. So git reads no other file of a
commit, which a partial clone may lack, and no attribute of a path applies.
"""

import os
import re
from collections.abc import Sequence

from codeaudit.git.entries import Version
from codeaudit.git.hunks import Hunk, hunk_table, to_hunks
from codeaudit.git.repository import Repository, to_bytes, to_text
from codeaudit.plumbing.scratch import scratch_folder

_HUNK = re.compile(rb"\n@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_FILE_START = b"\ndiff --git a/"

Trees = tuple[dict[str, str], dict[str, str]]
"""Each side maps names to blobs."""


def diff_blobs(repository: Repository, pairs: Sequence[tuple[str, str]]) -> list[bytes]:
    """Return a patch without context for each pair. An empty id stands for no file.

    A patch starts with a line end, and only its hunk headers and changed lines follow.
    """
    patches = [b""] * len(pairs)
    if not (differing := [(str(n), pair) for n, pair in enumerate(pairs) if pair[0] != pair[1]]):
        return patches
    old, new = ({name: pair[side] for name, pair in differing if pair[side]} for side in (0, 1))
    options = ("-p", "-U0", "--text", "--no-renames", "--no-ext-diff", "--no-textconv")
    for piece in _diff_trees(repository, [(old, new)], *options).split(_FILE_START)[1:]:
        if (start := piece.find(b"\n@@ ")) >= 0:
            patches[int(piece[: piece.index(b" ")])] = piece[start:]
    return patches


def patch_table(patch: bytes) -> list[int]:
    return hunk_table(_HUNK.findall(patch))


def patch_hunks(patch: bytes) -> list[Hunk]:
    return to_hunks(patch_table(patch))


def find_renames(
    repository: Repository, sides: Sequence[tuple[Sequence[Version], Sequence[Version]]]
) -> list[list[tuple[int, int]]]:
    """For each list of deleted files and of added ones, pair their places as git's `-M` does."""
    blobs = (str(version.content) for both in sides for side in both for version in side)
    present = repository.describe_objects(blobs)

    def tree(files: Sequence[Version], prefix: str) -> dict[str, str]:
        # Among files with equal content, git pairs them in the order of their names.
        named = ((f"{prefix}_{place:08}", str(file.content)) for place, file in enumerate(files))
        return {name: blob for name, blob in named if blob in present}

    trees = [(tree(old, f"a{n}"), tree(new, f"b{n}")) for n, (old, new) in enumerate(sides)]
    options = ("--name-status", "--find-renames", "-l1000", "--diff-filter=R")
    pairs: list[list[tuple[int, int]]] = [[] for _ in sides]
    listed = to_text(_diff_trees(repository, trees, *options)) if trees else ""
    for search, old, new in re.findall(r"\ta(\d+)_(\d+)\tb\d+_(\d+)", listed):
        pairs[int(search)].append((int(old), int(new)))
    return pairs


def _diff_trees(repository: Repository, pairs: Sequence[Trees], *options: str) -> bytes:
    listing = "".join(
        "".join(f"100644 blob {blob}\t{name}\n" for name, blob in tree.items()) + "\n"
        for pair in pairs
        for tree in pair
    )
    with scratch_folder() as folder:
        scratch = str(folder)
        apart = {"GIT_OBJECT_DIRECTORY": scratch, "GIT_ALTERNATE_OBJECT_DIRECTORIES": ""}
        made = repository.run("mktree", "--missing", "--batch", stdin=to_bytes(listing), env=apart)
        trees = made.split()
        requests = b"".join(b"%s %s\n" % pair for pair in zip(trees[::2], trees[1::2], strict=True))
        # A server keeps the objects of a push in a store of their own, which is named here too.
        quoted = '"' + re.sub(r'["\\]', r"\\\g<0>", scratch) + '"'
        stores = filter(None, (quoted, os.environ.get("GIT_ALTERNATE_OBJECT_DIRECTORIES")))
        env = {"GIT_ALTERNATE_OBJECT_DIRECTORIES": os.pathsep.join(stores)}
        return repository.run("diff-tree", "--stdin", *options, stdin=requests, env=env)
