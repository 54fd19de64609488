"""A checkout of a few files, for a tool that asks git which commit it is looking at."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from codeaudit.git.repository import Repository, run_git, to_bytes

_MAX_BYTES = 50_000_000


def check_out_excerpt(
    repository: Repository, commit: str, paths: Iterable[str], folder: Path
) -> None:
    """Files are written as plain copies of their blobs: no link, and nothing that a filter made."""
    folder.mkdir()
    run_git(folder, "init", "--quiet", "--template=", f"--object-format={repository.object_format}")
    objects = os.fsencode(repository.git_path("objects"))
    (folder / ".git/objects/info/alternates").write_bytes(objects + b"\n")
    run_git(folder, "update-ref", "--no-deref", "HEAD", commit)
    names = {f"{commit}:{path}": path for path in paths if _is_harmless(path)}
    for name, (blob, kind, size) in repository.describe_objects(names).items():
        if kind == "blob" and size <= _MAX_BYTES:
            with suppress(OSError):
                file = folder / os.fsdecode(to_bytes(names[name]))
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(repository.read_objects([blob])[blob])


def _is_harmless(path: str) -> bool:
    """A crafted tree can name `..`, or `.git` in a spelling that only the file system ignores."""
    parts = path.split("/")
    is_git = any(part.encode("ascii", "ignore").lower() == b".git" for part in parts)
    return not is_git and not {"", ".", ".."} & set(parts)
