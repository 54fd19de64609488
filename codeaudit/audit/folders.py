"""The files of a plain directory, as git would add them. No link is followed."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from codeaudit.git.entries import Version
from codeaudit.git.repository import to_text
from codeaudit.git.snapshot import Snapshot
from codeaudit.plumbing.patterns import is_valid
from codeaudit.plumbing.text import decode, split_lines

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

Ignores = tuple[tuple[str, "GitIgnoreSpec"], ...]
"""Each .gitignore above a file with its folder, the nearest first."""

_MAX_IGNORE_BYTES = 1_000_000


def walk_folder(root: Path) -> Iterator[Version]:
    pending: list[tuple[Path, str, Ignores]] = [(root, "", ())]
    while pending:
        folder, prefix, ignores = pending.pop()
        children = {child.name: child for child in os.scandir(folder)}
        if (rules := children.get(".gitignore")) and rules.is_file(follow_symlinks=False):
            ignores = ((prefix, _read_ignores(folder)), *ignores)
        for name, child in children.items():
            is_folder = child.is_dir(follow_symlinks=False)
            path = prefix + to_text(os.fsencode(name)) + "/" * is_folder
            if name == ".git" or _is_ignored(path, ignores):
                continue
            if is_folder:
                pending.append((folder / name, path, ignores))
            else:
                yield Version(path, child.stat(follow_symlinks=False).st_mode, folder / name)


def _is_ignored(path: str, ignores: Ignores) -> bool:
    for prefix, spec in ignores:
        if (ignored := spec.check_file(path[len(prefix) :]).include) is not None:
            return ignored
    return False


def _read_ignores(folder: Path) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    found = Snapshot(folder).read(".gitignore", max_size=_MAX_IGNORE_BYTES)
    return GitIgnoreSpec.from_lines(filter(is_valid, split_lines(decode(found[".gitignore"]))))
