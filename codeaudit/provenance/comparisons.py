"""How one version of a file differs from another, as a patch over the lines that are scored."""

import stat
from array import array
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from codeaudit.diffs.descent import anchors
from codeaudit.diffs.novelty import FileDiff, read_diff
from codeaudit.diffs.sources import code_in, read_texts
from codeaudit.git.blobs import diff_blobs, patch_hunks, patch_table
from codeaudit.git.entries import Version
from codeaudit.git.hunks import diff_texts
from codeaudit.git.repository import Repository, to_text
from codeaudit.languages.registry import is_notebook, language_by_suffix
from codeaudit.plumbing.sequences import unique
from codeaudit.plumbing.text import decode

Side = tuple[bytes, str]
"""A side has a path, and a blob or the name of a file on disk."""
NO_FILE: Side = (b"", "")


class Comparison(Struct, frozen=True, gc=False):
    new: Side
    olds: list[Side]
    wants_anchors: bool
    wants_patches: bool


class Difference(Struct, frozen=True, gc=False):
    hunks: tuple[bytes, ...]
    """Against each old side, four numbers a hunk: where the removed and the added rows lie."""
    growth: int
    """The new side has this many lines more than the first old one."""
    anchors: bytes
    """These are 32-bit hashes of the long lines that it adds to every old side."""
    patches: list[bytes]


def compare(repository: Repository, comparisons: Sequence[Comparison]) -> list[Difference]:
    pairs = [(old, own.new) for own in comparisons for old in own.olds]
    remaining, differences = iter(read_patches(repository, pairs)), []
    for own in comparisons:
        patches = [next(remaining) for _ in own.olds]
        tables = list(map(patch_table, patches))
        each = (anchors(patch, b"+") for patch in patches)
        added = set.intersection(*each) if own.wants_anchors else ()
        differences.append(
            Difference(
                tuple(array("i", table).tobytes() for table in tables),
                tables[0][-1] - tables[0][-3] if tables[0] else 0,
                array("I", added).tobytes(),
                patches if own.wants_patches else [],
            )
        )
    return differences


def read_patches(repository: Repository, pairs: Sequence[tuple[Side, Side]]) -> list[bytes]:
    """Each pair has an old side and a new one."""
    plain = [
        (old, new)
        for old, new in unique(pairs)
        if not (_is_on_disk(old[1]) or _is_on_disk(new[1]) or _is_notebook(new[0]))
    ]
    raw = diff_blobs(repository, [(old[1], new[1]) for old, new in plain])
    found = {
        pair: patch
        for pair, patch in zip(plain, raw, strict=True)
        if _is_plain_text(patch, pair[1][0])
    }
    # The lines of these files are not git's, so they are decoded before they are compared.
    if others := [pair for pair in pairs if pair not in found]:
        code = read_code(repository, (side for pair in others for side in pair))
        texts = [(code.get(old, ""), code.get(new, "")) for old, new in others]
        for pair, both, hunks in zip(others, texts, diff_texts(texts), strict=True):
            found[pair] = _to_patch(read_diff(*both, hunks))
    return [found[pair] for pair in pairs]


def read_code(repository: Repository, sides: Iterable[Side]) -> dict[Side, str]:
    files = {
        (path, content): Version(
            to_text(path), stat.S_IFREG, Path(content) if _is_on_disk(content) else content
        )
        for path, content in sides
        if content
    }
    texts = read_texts(repository, files.values())
    return {side: code_in(file.path, texts.get(file.content, "")) for side, file in files.items()}


def _is_on_disk(content: str) -> bool:
    return not content.isalnum() and bool(content)


@lru_cache(maxsize=100_000)
def _is_notebook(path: bytes) -> bool:
    return is_notebook(to_text(path))


def _is_plain_text(patch: bytes, path: bytes) -> bool:
    """It is not in UTF-16, nor is it one long line with a CR for each line end."""
    if b"\0" in patch:
        return not language_by_suffix(to_text(path))
    last = patch.rpartition(b"\n\\ No newline")[0].rpartition(b"\n")[2]
    return b"\r" not in last


def parse_patch(patch: bytes, existed: bool = True) -> FileDiff:
    text = decode(patch).replace("\ufeff", "").replace("\n\\ No newline at end of file", "")
    lines, hunks, start = [line[1:] for line in text.split("\n")], patch_hunks(patch), 1
    removed, added = [], []
    for hunk in hunks:
        middle = start + 1 + len(hunk.removed)
        removed.append(lines[start + 1 : middle])
        added.append(lines[middle : (start := middle + len(hunk.added))])
    return FileDiff(existed, hunks, removed, added)


def _to_patch(diff: FileDiff) -> bytes:
    def header(rows: range) -> str:
        return f"{rows.start + bool(rows)},{len(rows)}"

    lines = [""]
    for hunk, removed, added in zip(diff.hunks, diff.removed, diff.added, strict=True):
        lines.append(f"@@ -{header(hunk.removed)} +{header(hunk.added)} @@")
        lines += [*(f"-{line}" for line in removed), *(f"+{line}" for line in added)]
    return "\n".join(lines).encode()
