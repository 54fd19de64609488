"""Read the two sides of changed files, and decide which of them are source to score."""

import stat
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from codeaudit.core.changes import SkipReason
from codeaudit.git.entries import SUBMODULE_MODE, Version
from codeaudit.git.repository import Repository, UnreadableError, missing_object
from codeaudit.languages.kinds import NO_SOURCE_SUFFIXES, OTHER_LANGUAGE_BY_SUFFIX
from codeaudit.languages.notebooks import notebook_code
from codeaudit.languages.registry import (
    LANGUAGES,
    has_shared_suffix,
    is_notebook,
    language_by_shebang,
    language_by_suffix,
    language_of,
    suffix_of,
    title_of,
)
from codeaudit.languages.skips import (
    MAX_CHANGE_BYTES,
    MAX_FILE_BYTES,
    looks_generated,
    reason_by_path,
    reason_unscorable,
    size_limit,
)
from codeaudit.plumbing.sequences import batches, unique
from codeaudit.plumbing.text import decode

Marks = Mapping[SkipReason, bool]
Texts = Mapping[str | Path, str]
Families = Collection[str] | None
"""The language families that the model scores, or None for all that have a spec."""

_START_BYTES = 16_000
_MAX_SNIFFED_BYTES = 100_000_000
BYTES_AT_ONCE = 20_000_000


class _Start(str):
    """The start of a file that is too large to score."""


class Source(Struct, frozen=True):
    language: str
    text: str


def is_scored(language: str | None, families: Families) -> bool:
    return language is not None and (families is None or LANGUAGES[language].family in families)


def is_named_as_source(path: str, families: Families) -> bool:
    """A file without a suffix counts, since that is how most scripts are named."""
    language = language_by_suffix(path)
    return is_scored(language, families) if language else not suffix_of(path)


def reason_by_kind(version: Version, families: Families = None) -> SkipReason | None:
    """Why this can be no source file, judged without reading it."""
    if version.mode == SUBMODULE_MODE:
        return SkipReason.SUBMODULE
    if stat.S_ISLNK(version.mode):
        return SkipReason.SYMLINK
    path, suffix = version.path, suffix_of(version.path)
    if language := language_by_suffix(path):
        may_be_source = is_scored(language, families) or has_shared_suffix(path)
    else:
        # Documents, data and images are too many to read in search of a shebang.
        is_known = suffix in NO_SOURCE_SUFFIXES or suffix in OTHER_LANGUAGE_BY_SUFFIX
        may_be_source = not is_known or bool(version.mode & stat.S_IXUSR)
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
    versions = list(versions)
    return _read_within(repository, versions, sizes_of(repository, versions), max_size)


def read_sources(
    repository: Repository | None, versions: Iterable[Version], families: Families
) -> Texts:
    """Like `read_texts`, but a file whose name leaves doubt is first judged by its start."""
    versions = list(versions)
    sizes = sizes_of(repository, versions)
    wanted, doubtful = [], []
    for version in versions:
        is_named = is_named_as_source(version.path, families)
        if is_named:
            wanted.append(version)
        # A partial clone need not hold a file that is hardly ever source.
        if (size := sizes.get(version.content)) is None:
            continue
        if size <= size_limit(version.path):
            doubtful += [] if is_named else [version]
        elif size <= _MAX_SNIFFED_BYTES and _only_its_start_tells(version):
            doubtful.append(version)
    starts: dict[str | Path, str] = {}
    for batch in batches(doubtful, lambda version: sizes[version.content], BYTES_AT_ONCE):
        read = _read(repository, [version.content for version in batch])
        heads = {content: _Start(decode(data[:_START_BYTES])) for content, data in read}
        for version in batch:
            start = heads[version.content]
            if sizes[version.content] > size_limit(version.path):
                starts[version.content] = start
            elif has_shared_suffix(version.path) or language_by_shebang(start):
                wanted.append(version)
    return {**starts, **_read_within(repository, wanted, sizes)}


def _only_its_start_tells(version: Version) -> bool:
    is_script = not suffix_of(version.path) or bool(version.mode & stat.S_IXUSR)
    return has_shared_suffix(version.path) or (is_script and not language_by_suffix(version.path))


def holds_source(repository: Repository, versions: Iterable[Version]) -> bool:
    """Whether any of these files is in a programming language, scored or not."""
    files = [version for version in versions if version.is_file]
    if any(is_named_as_source(file.path, None) or title_of(file.path, "") for file in files):
        return True
    return bool(read_sources(repository, (f for f in files if not reason_by_kind(f)), None))


def sizes_of(repository: Repository | None, versions: list[Version]) -> dict[str | Path, int]:
    """Blobs that the repository lacks are left out."""
    contents = unique(version.content for version in versions)
    sizes: dict[str | Path, int] = {f: f.stat().st_size for f in contents if isinstance(f, Path)}
    if blobs := sorted(content for content in contents if isinstance(content, str)):
        assert repository
        described = repository.describe_objects(blobs)
        sizes.update((blob, size) for blob, (_, _, size) in described.items())
    return sizes


def _read_within(
    repository: Repository | None,
    versions: list[Version],
    sizes: Mapping[str | Path, int],
    max_size: int | None = None,
) -> Texts:
    if absent := [version.content for version in versions if version.content not in sizes]:
        raise missing_object(str(absent[0]))
    wanted = unique(
        v.content for v in versions if sizes[v.content] <= (max_size or size_limit(v.path))
    )
    if (total := sum(sizes[content] for content in wanted)) > MAX_CHANGE_BYTES:
        raise UnreadableError(
            f"the change touches {total:,} bytes of source, and the limit is {MAX_CHANGE_BYTES:,}: "
            "exclude some of it, or use `codeaudit audit`"
        )
    return {content: decode(data) for content, data in _read(repository, wanted)}


def _read(
    repository: Repository | None, contents: list[str | Path]
) -> Iterator[tuple[str | Path, bytes]]:
    blobs = (content for content in contents if isinstance(content, str))
    read = repository.read_objects(blobs) if repository else {}
    for content in unique(contents):
        yield content, read.pop(content) if isinstance(content, str) else content.read_bytes()


def embeds_code(path: str) -> bool:
    """Whether only some lines of such a file are code, as in a notebook or a Vue component."""
    language = language_by_suffix(path)
    return is_notebook(path) or bool(language and LANGUAGES[language].code_in)


def code_in(path: str, text: str) -> str:
    """The text that is scored, with the file's own line numbers."""
    if (language := language_by_suffix(path)) and (extract := LANGUAGES[language].code_in):
        return extract(text)
    with suppress(ValueError):
        return (notebook_code(text) or "") if is_notebook(path) else text
    return ""


def to_source(
    version: Version, texts: Texts, skip_generated: bool, families: Families
) -> Source | SkipReason:
    text = texts.get(version.content)
    language = language_of(version.path, text or "")
    if language is None or not is_scored(language, families):
        return SkipReason.UNSUPPORTED
    if text is None or isinstance(text, _Start):
        return SkipReason.OVERSIZED
    if is_notebook(version.path):
        try:
            if (text := notebook_code(text)) is None:
                return SkipReason.UNSUPPORTED
        except ValueError:
            return SkipReason.MALFORMED
    else:
        text = code_in(version.path, text)
    if len(text) > MAX_FILE_BYTES:
        return SkipReason.OVERSIZED
    if skip_generated and looks_generated(language, text):
        return SkipReason.GENERATED
    return reason_unscorable(text) or Source(language, text)
