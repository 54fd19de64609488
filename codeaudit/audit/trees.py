"""A tree to audit: a commit of a repository, or a plain directory."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from codeaudit.audit.clones import cloned
from codeaudit.audit.folders import walk_folder
from codeaudit.audit.targets import Target
from codeaudit.core.errors import CodeauditError
from codeaudit.diffs.attributes import MAX_ATTRIBUTES_BYTES, attribute_files
from codeaudit.diffs.sources import code_in, read_texts
from codeaudit.git.entries import Version, tree_entries
from codeaudit.git.repository import GitError, Repository
from codeaudit.git.revisions import find_commit, resolve
from codeaudit.git.snapshot import Snapshot
from codeaudit.plumbing.sequences import chunks

_FILES_A_READ = 50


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
        return replace(_at_commit(self.repository, commit), prefix=self.prefix)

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
            yield _at_commit(repository, resolve(repository, revision or "HEAD"))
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
            tree = _at_commit(Repository(repository.root), commit or resolve(repository, "HEAD"))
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


def _at_commit(repository: Repository, commit: str) -> Tree:
    versions = {entry.path: entry.new for entry in tree_entries(repository, commit) if entry.new}
    return Tree(Snapshot(repository, commit), versions)
