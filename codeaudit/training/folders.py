"""A folder per class as a data set: each file becomes a labelled commit in a scratch repository.

Every method then reads folders through the pipeline that reads real commits.
"""

import hashlib
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from codeaudit.core.errors import CodeauditError
from codeaudit.git.mining import import_files
from codeaudit.git.repository import Repository
from codeaudit.plumbing.sequences import group_by
from codeaudit.training.clones import Clones, family_of
from codeaudit.training.table import Row

_STAND_IN_OWNERS = 20
_PREFIX = "folder~"


@dataclass(frozen=True, slots=True)
class LabelledFile:
    path: Path
    is_positive: bool
    owner: str


@dataclass(frozen=True, slots=True)
class ClonesAndFolders(Clones):
    scratch: Path

    def open(self, repo: str) -> Repository:
        if repo.startswith(_PREFIX):
            return Repository(self.scratch / repo)
        return Clones.open(self, repo)


def read_folder(folder: Path, positive: Sequence[str], by_owner: bool) -> list[LabelledFile]:
    """The layout is CLASS/OWNER/..., or CLASS/FILE where owners are unknown."""
    found = (path for path in folder.glob("*/**/*") if family_of(path.name) and path.is_file())
    paths = {path: path.relative_to(folder).parts for path in sorted(found)}
    classes = sorted({parts[0] for parts in paths.values()})
    if len(classes) < 2:
        raise CodeauditError(f"{folder} needs source files in a folder per class, two or more")
    if absent := [name for name in positive if name not in classes]:
        raise CodeauditError(
            f"{folder} has no class '{absent[0]}': give --positive one of {', '.join(classes)}"
        )

    def owner(parts: tuple[str, ...]) -> str:
        if by_owner and len(parts) > 2:
            return parts[1]
        # By name, so that a rewrite stays on the same side of a split as its original.
        return f"/{zlib.crc32(ascii(parts[-1]).encode()) % _STAND_IN_OWNERS}"

    return [LabelledFile(path, parts[0] in positive, owner(parts)) for path, parts in paths.items()]


def commit_files(files: Sequence[LabelledFile], scratch: Path) -> Iterator[Row]:
    """One repository for each owner, and for each file a commit without a parent."""
    for owner, its_files in group_by(files, lambda file: file.owner).items():
        repo = f"{_PREFIX}{hashlib.sha256(ascii(owner).encode()).hexdigest()[:12]}/files"
        commits = import_files(scratch / repo, [file.path for file in its_files])
        for file, commit in zip(its_files, commits, strict=True):
            label = "ai" if file.is_positive else "human"
            yield Row(repo, commit, str(family_of(file.path.name)), label)
