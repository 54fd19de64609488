"""Read single files as they stand in one commit, the index or a folder."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from msgspec import Struct

from codeaudit.core.errors import CodeauditError
from codeaudit.git.repository import Repository
from codeaudit.git.revisions import Uncommitted

_MAX_BYTES = 200_000_000


class Snapshot(Struct, frozen=True):
    place: Repository | Path
    revision: str | Uncommitted | None = Uncommitted.WORK_TREE
    """The target of a first commit has no revision, and no files."""

    def read(
        self, *paths: str, max_size: int = _MAX_BYTES, most: int | None = None
    ) -> dict[str, bytes]:
        """Paths start at the top. Those that are no file are left out, as are all after `most`."""
        if isinstance(self.place, Path):
            return dict(islice(_read_folder(self.place, paths, max_size), most))
        if self.revision is Uncommitted.WORK_TREE:
            return dict(islice(_read_folder(self.place.root, paths, max_size), most))
        if self.revision is None:
            return {}
        prefix = ":0" if self.revision is Uncommitted.INDEX else self.revision
        found = self.place.read_files((f"{prefix}:{path}" for path in paths), max_size, most)
        return {name[len(prefix) + 1 :]: content for name, content in found.items()}

    def describe(self, path: str) -> str:
        return f"{path} at {self.revision[:12]}" if isinstance(self.revision, str) else path


def _read_folder(root: Path, paths: tuple[str, ...], max_size: int) -> Iterator[tuple[str, bytes]]:
    for path in paths:
        if not (file := root / path).is_file():
            continue
        if not file.resolve().is_relative_to(root.resolve()):
            raise CodeauditError(f"{path} is a link that leads out of {root}")
        if (size := file.stat().st_size) > max_size:
            raise CodeauditError(f"{path} has {size:,} bytes; the limit is {max_size:,}")
        yield path, file.read_bytes()
