"""A tree to audit: a commit of a repository, of a URL's cached clone, or a plain directory."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from codeaudit.audit.targets import Target
from codeaudit.core.errors import CodeauditError
from codeaudit.diffs.attributes import MAX_ATTRIBUTES_BYTES, attribute_files
from codeaudit.diffs.sources import code_in, read_texts
from codeaudit.git.clones import refresh_clone
from codeaudit.git.entries import Version, tree_entries
from codeaudit.git.repository import GitError, Repository, to_bytes, to_text, with_config
from codeaudit.git.revisions import find_commit, resolve
from codeaudit.git.snapshot import Snapshot
from codeaudit.plumbing.cache import cache_directory
from codeaudit.plumbing.patterns import is_valid
from codeaudit.plumbing.scratch import scratch_folder
from codeaudit.plumbing.sequences import chunks
from codeaudit.plumbing.text import decode, split_lines

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

Ignores = tuple[tuple[str, "GitIgnoreSpec"], ...]
"""Each .gitignore above a file with its folder, the nearest first."""

_MAX_IGNORE_BYTES = 1_000_000
_FILES_A_READ = 50


@contextmanager
def cloned(target: Target, keep: bool) -> Iterator[Path]:
    # Git is given the harmless form of the URL, which is all that it writes into the clone.
    rewrite = (f"url.{target.url}.insteadOf", target.location)
    env = with_config([rewrite] if target.url != target.location else [])
    store = _store() if keep else None
    with scratch_folder() as scratch:
        clone = Path(store or scratch, hashlib.sha256(to_bytes(target.location)).hexdigest()[:24])
        refresh_clone(target.location, clone, env)
        yield clone


def _store() -> Path | None:
    if not (cache := cache_directory()):
        return None
    store = cache / "clones"
    with suppress(OSError):
        store.mkdir(mode=0o700, exist_ok=True)
    return store if os.access(store, os.W_OK) else None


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


class Tree(Struct, frozen=True):
    snapshot: Snapshot
    versions: dict[str, Version]
    """Paths start at the top, and include those outside `prefix`."""
    prefix: str = ""
    """Only this folder of the repository is audited."""

    @property
    def repository(self) -> Repository | None:
        return self.snapshot.place if isinstance(self.snapshot.place, Repository) else None

    @property
    def commit(self) -> str | None:
        return self.snapshot.revision if isinstance(self.snapshot.revision, str) else None

    @property
    def files(self) -> list[Version]:
        return [self.versions[p] for p in sorted(self.versions) if p.startswith(self.prefix)]

    def regular(self, paths: Iterable[str]) -> list[str]:
        return [path for path in paths if path in self.versions and self.versions[path].is_file]

    def attributes(self) -> dict[str, bytes]:
        paths = self.regular(attribute_files(self.versions))
        return self.snapshot.read(*paths, max_size=MAX_ATTRIBUTES_BYTES)

    def at(self, commit: str) -> "Tree":
        assert self.repository
        return replace(tree_at(self.repository, commit), prefix=self.prefix)

    def text(self, path: str) -> str:
        return next(self.texts([path]))[1]

    def texts(self, paths: Iterable[str]) -> Iterator[tuple[str, str]]:
        """Yield each path that is a file within the size limit with the text that is scored."""
        for some in chunks([self.versions[path] for path in self.regular(paths)], _FILES_A_READ):
            texts = read_texts(self.repository, some)
            yield from (
                (v.path, code_in(v.path, texts[v.content])) for v in some if v.content in texts
            )


@contextmanager
def open_tree(target: Target, revision: str | None, keep_clone: bool) -> Iterator[Tree]:
    if target.url:
        with cloned(target, keep_clone) as clone:
            repository = Repository(clone)
            yield tree_at(repository, resolve(repository, revision or "HEAD"))
    else:
        yield _local(Path(target.location), revision)


def _local(folder: Path, revision: str | None) -> Tree:
    if not folder.is_dir():
        hint = "a list of repositories goes after --list" if folder.exists() else "check the path"
        raise CodeauditError(f"this is no directory: {hint}")
    if repository := _repository_at(folder):
        commit = resolve(repository, revision) if revision else find_commit(repository, "HEAD")
        if commit or not repository.has_work_tree:
            prefix = repository.prefix
            tree = tree_at(Repository(repository.root), commit or resolve(repository, "HEAD"))
            # A folder of which git tracks nothing merely lies inside the repository.
            if not prefix or any(path.startswith(prefix) for path in tree.versions):
                return Tree(tree.snapshot, tree.versions, prefix)
    if revision:
        raise CodeauditError(f"git tracks nothing here at '{revision}'")
    return Tree(Snapshot(folder), {version.path: version for version in walk_folder(folder)})


def _repository_at(folder: Path) -> Repository | None:
    """A repository that git refuses is an error: as a plain directory it would lose its history."""
    try:
        return Repository(folder)
    except GitError:
        is_bare = (folder / "HEAD").is_file() and (folder / "objects").is_dir()
        if is_bare or (folder / ".git").exists():
            raise
        return None


def tree_at(repository: Repository, commit: str) -> Tree:
    versions = {entry.path: entry.new for entry in tree_entries(repository, commit) if entry.new}
    return Tree(Snapshot(repository, commit), versions)
