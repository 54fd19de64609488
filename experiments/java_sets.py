"""The nested-bigram paper's three data sets, each with the other class before the positive one."""

import random
import zlib
from collections.abc import Iterable
from pathlib import Path

from codeaudit.core.changes import FileChange
from codeaudit.plumbing.text import decode
from codeaudit.training.folders import LabelledFile
from codeaudit.training.published.groups import Example

_POSITIVE_AUTHORS = 15


def gpt_rewrites(folder: Path) -> list[LabelledFile]:
    """With only five authors rewritten, files are held out by name: original and rewrite alike."""
    return _in_label_order(
        LabelledFile(path, "Human Authors" not in path.parts, path.name) for path in _java(folder)
    )


def forty_authors(folder: Path) -> list[LabelledFile]:
    """The paper does not say which 15 authors were its positive class."""
    author_of = {path: path.relative_to(folder).parts[0] for path in _java(folder)}
    positive = random.Random(0).sample(sorted(set(author_of.values())), _POSITIVE_AUTHORS)
    return _in_label_order(
        LabelledFile(path, author in positive, path.name) for path, author in author_of.items()
    )


def code_jam(folder: Path, one_in: int) -> list[LabelledFile]:
    """All files of a share of the authors. Files are named AUTHOR_round_attempt_task."""
    files = (
        LabelledFile(path, path.parent.name == "Anomalous", path.name.rsplit("_", 3)[0])
        for path in _java(folder)
    )
    return _in_label_order(file for file in files if zlib.crc32(file.owner.encode()) % one_in == 0)


def read(file: LabelledFile) -> Example:
    text = decode(file.path.read_bytes())
    return Example(FileChange.whole(file.path.name, "java", text), file.is_positive, file.owner)


def _java(folder: Path) -> list[Path]:
    if not (paths := sorted(path for path in folder.rglob("*.java") if path.is_file())):
        raise SystemExit(f"{folder} holds no Java files")
    return paths


def _in_label_order(files: Iterable[LabelledFile]) -> list[LabelledFile]:
    return sorted(files, key=lambda file: file.is_positive)
