"""Write a file at a path of the user's, which the scanned repository must not redirect."""

from contextlib import suppress
from pathlib import Path

from codeaudit.core.errors import CodeauditError
from codeaudit.git.repository import GitError, Repository
from codeaudit.plumbing.files import write_file


def write_output(path: Path, text: str) -> None:
    """The user's own links are followed. A link that git tracks is the repository's."""
    for folder in path.absolute().parents:
        if (root := _tracked_in(folder)) and not stays_in(folder, root):
            raise CodeauditError(f"cannot write {path}: the repository links {folder} elsewhere")
    write_file(path, text, follow_link=not _tracked_in(path.absolute()))


def _tracked_in(link: Path) -> Path | None:
    """Return the top of the work tree that tracks this link."""
    if link.is_symlink():
        with suppress(GitError):
            repository = Repository(link.parent)
            if repository.has_work_tree and repository.is_tracked(repository.prefix + link.name):
                return repository.root
    return None


def stays_in(path: Path, root: Path) -> bool:
    """Tell whether a path leads to a place in the work tree, through whatever links."""
    target, root = path.resolve(), root.resolve()
    return target.is_relative_to(root) and ".git" not in target.relative_to(root).parts
