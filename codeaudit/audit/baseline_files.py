"""What a baseline records of a tree, and the file that holds it.

It records all that the tree held, flagged or not, so it outlasts any model and threshold. Groups
are cut anew when code moves, so it has a mark for each line and none for a group. A mark covers
the line and the one before it, without spaces, path or line number.
"""

import json
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path

from msgspec import Struct, convert, to_builtins

from codeaudit.audit.trees import Tree
from codeaudit.core.errors import CodeauditError
from codeaudit.git.entries import hash_blob
from codeaudit.git.outputs import write_output
from codeaudit.plumbing.json_values import parse_object
from codeaudit.plumbing.text import decode, split_lines

FORMAT = 2
ID_DIGITS = 16


class Baseline(Struct, frozen=True, omit_defaults=True):
    """What one tree held when it was accepted."""

    marks: dict[str, str]
    """Each scored file has its marks, sorted and joined by spaces."""
    blobs: dict[str, str] = {}
    """Every other file has the start of its blob id."""
    commit: str | None = None
    stamp: tuple[str, float] | None = None
    """Format 1 names no commit, so the blob id and the time of its file lead to one."""


def capture(tree: Tree, scored: Iterable[str]) -> Baseline:
    marks = {path: joined_marks(text) for path, text in tree.texts(scored)}
    others = (file for file in tree.files if file.is_file and file.path not in marks)
    return Baseline(marks, {file.path: file.blob_id[:ID_DIGITS] for file in others}, tree.commit)


def mark_lines(text: str) -> dict[int, str]:
    marks, before = {}, b""
    for number, line in enumerate(split_lines(text), 1):
        if code := "".join(line.split()).encode():
            marks[number] = f"{zlib.crc32(before + code):08x}"
            before = code
    return marks


def joined_marks(text: str) -> str:
    """The marks are sorted, so that moving code leaves the baseline as it was."""
    return " ".join(sorted(mark_lines(text).values()))


def read_baselines(path: Path) -> dict[str, Baseline]:
    """A file holds a baseline for each repository, by its name."""
    try:
        document = parse_object(text := decode(path.read_bytes()))
        if (version := document["format"]) == FORMAT:
            return convert(document["repositories"], dict[str, Baseline])
        if version != 1:
            raise CodeauditError(f"{path} has baseline format {version!r}: upgrade codeaudit")
        content = text.encode()
        stamp = hash_blob(len(content), [content]), path.stat().st_mtime
        listed = convert(document["repositories"], dict[str, dict[str, str]])
        return {name: Baseline(marks, stamp=stamp) for name, marks in listed.items()}
    except (KeyError, ValueError) as error:
        raise CodeauditError(f"{path} is no baseline: write one with --save-baseline") from error


def save_baselines(baselines: Mapping[str, Baseline], path: Path) -> None:
    document = {"format": FORMAT, "repositories": to_builtins(baselines)}
    write_output(path, json.dumps(document, indent=1, sort_keys=True) + "\n")
