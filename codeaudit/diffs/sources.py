"""Read the two sides of changed files, and decide which of them are source to score."""

import stat
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from codeaudit.core.changes import SkipReason
from codeaudit.git.entries import SUBMODULE_MODE, Version
from codeaudit.git.repository import Repository, UnreadableError, missing_object
from codeaudit.languages.notebooks import notebook_code
from codeaudit.languages.registry import (
    is_notebook,
    language_by_shebang,
    language_by_suffix,
    suffix_of,
)
from codeaudit.languages.skips import (
    MAX_CHANGE_BYTES,
    MAX_FILE_BYTES,
    looks_generated,
    reason_by_path,
    reason_unscorable,
    size_limit,
)
from codeaudit.plumbing.text import decode

Marks = Mapping[SkipReason, bool]
Texts = Mapping[str | Path, str]


@dataclass(frozen=True, slots=True)
class Source:
    language: str
    text: str


def reason_by_kind(version: Version) -> SkipReason | None:
    """Why this can be no source file, judged without reading it."""
    if version.mode == SUBMODULE_MODE:
        return SkipReason.SUBMODULE
    if stat.S_ISLNK(version.mode):
        return SkipReason.SYMLINK
    may_be_source = language_by_suffix(version.path) or not suffix_of(version.path)
    return None if may_be_source and version.is_file else SkipReason.UNSUPPORTED


def reason_by_place(path: str, marks: Marks) -> SkipReason | None:
    """Attributes outrank the built-in list of paths, in both directions."""
    if marked := [reason for reason, is_set in marks.items() if is_set]:
        return marked[0]
    reason = reason_by_path(path)
    return None if reason in marks else reason


def read_texts(
    repository: Repository | None, versions: Iterable[Version], max_size: int | None = None
) -> Texts:
    """The decoded text of each version that is within the size limit."""
    contents: dict[str | Path, int] = {}
    for version in versions:
        limit = max_size or size_limit(version.path)
        contents[version.content] = max(limit, contents.get(version.content, 0))
    sizes: dict[str | Path, int] = {f: f.stat().st_size for f in contents if isinstance(f, Path)}
    if blobs := sorted(content for content in contents if isinstance(content, str)):
        assert repository
        described = repository.describe_objects(blobs)
        if absent := [blob for blob in blobs if blob not in described]:
            raise missing_object(absent[0])
        sizes.update((blob, size) for blob, (_, _, size) in described.items())
    wanted = [content for content, size in sizes.items() if size <= contents[content]]
    if (total := sum(sizes[content] for content in wanted)) > MAX_CHANGE_BYTES:
        raise UnreadableError(
            f"the change touches {total:,} bytes of source, and the limit is {MAX_CHANGE_BYTES:,}: "
            "exclude some of it, or use `codeaudit audit`"
        )
    read = repository.read_objects(c for c in wanted if isinstance(c, str)) if repository else {}
    return {c: decode(read.pop(c) if isinstance(c, str) else c.read_bytes()) for c in wanted}


def code_in(path: str, text: str) -> str:
    """The text that is scored, with the file's own line numbers: for a notebook, its code."""
    with suppress(ValueError):
        return (notebook_code(text) or "") if is_notebook(path) else text
    return ""


def to_source(version: Version, texts: Texts, skip_generated: bool) -> Source | SkipReason:
    text = texts.get(version.content)
    language = language_by_suffix(version.path) or language_by_shebang(text or "")
    if language is None:
        return SkipReason.UNSUPPORTED
    if text is None:
        return SkipReason.OVERSIZED
    if is_notebook(version.path):
        try:
            if (text := notebook_code(text)) is None:
                return SkipReason.UNSUPPORTED
        except ValueError:
            return SkipReason.MALFORMED
    if len(text) > MAX_FILE_BYTES:
        return SkipReason.OVERSIZED
    if skip_generated and looks_generated(language, text):
        return SkipReason.GENERATED
    return reason_unscorable(text) or Source(language, text)
