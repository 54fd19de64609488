"""Which files differ between the two sides of a span."""

import os
import re
import stat
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from codeaudit.core.errors import CodeauditError
from codeaudit.git.repository import Repository, pathspec, to_bytes, to_text, with_config
from codeaudit.git.revisions import Span, Uncommitted, find_commit

SUBMODULE_MODE = 0o160000
_READ_BYTES = 65_536
_MAX_PATHSPEC_CHARACTERS = 8_000
_RAW_HEADER = re.compile(r":([0-7]+) ([0-7]+) (\w+) (\w+) ([A-Z])\d*")
_RAW = ("--raw", "-z", "--no-abbrev", "--find-renames", "-l1000", "--ignore-submodules=dirty")


class Version(Struct, frozen=True):
    """One side of a file. `content` is a blob id, or a file on disk."""

    path: str
    mode: int
    content: str | Path

    @property
    def is_file(self) -> bool:
        return stat.S_ISREG(self.mode)

    @property
    def blob_id(self) -> str:
        """A file on disk gets the id that git would give it."""
        if isinstance(self.content, str):
            return self.content
        if not self.is_file:
            return ""
        with self.content.open("rb") as stream:
            pieces = iter(partial(stream.read, _READ_BYTES), b"")
            return hash_blob(os.fstat(stream.fileno()).st_size, pieces)


def hash_blob(size: int, pieces: Iterable[bytes]) -> str:
    import hashlib

    digest = hashlib.sha1(b"blob %d\0" % size)
    for piece in pieces:
        digest.update(piece)
    return digest.hexdigest()


class Entry(Struct, frozen=True):
    old: Version | None
    new: Version | None

    @property
    def path(self) -> str:
        version = self.new or self.old
        assert version
        return version.path


def list_entries(
    repository: Repository, spans: Sequence[Span], pathspecs: Sequence[str] = ()
) -> list[list[list[Entry]]]:
    """List each span's entries against each of its bases."""
    # One `diff-tree` serves all commits: each input line is a commit and the parent to assume.
    requests = [f"{span.head} {base}\n" for span in spans if span.commit for base in span.bases]
    arguments = ("diff-tree", "--stdin", "-r", "--always", *_RAW, "--", *pathspecs)
    output = repository.recall(*arguments, stdin="".join(requests).encode()) if requests else b""
    listings = list(parse_raw(output))[1:]
    if len(listings) != len(requests):
        raise CodeauditError(
            "git diff-tree left out a commit: check the repository with `git fsck`"
        )
    committed = iter(listings)

    def against(span: Span, base: str) -> list[Entry]:
        if not span.commit:
            return _uncommitted(repository, base, span, pathspecs)
        return next(committed) if base else tree_entries(repository, span.commit, pathspecs)

    return [[against(span, base) for base in span.bases or ("",)] for span in spans]


def parse_raw(output: bytes) -> Iterator[list[Entry]]:
    """Yield the entries before the first commit id, then those after each."""
    fields = iter(to_text(output).split("\0")[:-1])
    entries: list[Entry] = []
    for field in fields:
        if not field.startswith(":"):
            yield entries
            entries = []
            continue
        header, old_path = _RAW_HEADER.fullmatch(field), next(fields, "")
        new_path = next(fields, "") if header and header[5] == "R" else old_path
        if not header or not new_path:
            raise CodeauditError(f"git listed a change in a form that we cannot read: {field!r}")
        old_mode, new_mode, old_blob, new_blob, status = header.groups()
        if status == "U":
            raise CodeauditError(f"{new_path} has unresolved conflicts: resolve and stage it first")
        old, new = _version(old_path, old_mode, old_blob), _version(new_path, new_mode, new_blob)
        entries.append(Entry(old, new))
    yield entries


def _version(path: str, mode: str, blob: str) -> Version | None:
    return Version(path, int(mode, 8), blob) if int(mode) else None


def _uncommitted(
    repository: Repository, base: str, span: Span, pathspecs: Sequence[str]
) -> list[Entry]:
    base = base or repository.empty_tree
    if span.head is Uncommitted.INDEX:
        options = ("--cached", "--ita-invisible-in-index", *_RAW)
        return next(parse_raw(repository.query("diff-index", *options, base, "--", *pathspecs)))

    env = _without_filters(repository)
    status = ("status", "--porcelain", "-z", "--no-renames", "-uall", "--ignore-submodules=dirty")
    records = to_text(repository.query(*status, "--", *pathspecs, env=env)).split("\0")[:-1]
    untracked = [record[3:] for record in records if record.startswith("??")]
    edited = {record[3:] for record in records if not record.startswith("??")}
    entries: list[Entry] = []
    touched = set()
    within = pathspecs or _worth_comparing(repository, base, edited)
    for entry in next(
        parse_raw(repository.query("diff-index", *_RAW, base, "--", *within, env=env))
    ):
        # An id of zeros means that git did not read the file, which may only have been touched.
        if not entry.new or str(entry.new.content).strip("0"):
            entries.append(entry)
        elif entry.path in edited:
            entries.append(replace(entry, new=version_on_disk(repository.root, entry.path)))
        else:
            touched.add(entry.path)
    if touched:
        staged = _uncommitted(repository, base, replace(span, head=Uncommitted.INDEX), pathspecs)
        entries += [entry for entry in staged if entry.path in touched]
    return entries + [Entry(None, version_on_disk(repository.root, path)) for path in untracked]


def _worth_comparing(repository: Repository, base: str, edited: set[str]) -> list[str]:
    """Name the files that may differ from `base`, or git would look at every file a second time.

    Where they are too many for a command line, name none, which means all.
    """
    if base != find_commit(repository, "HEAD"):
        options = ("--cached", "--name-only", "-z", "--no-renames", "--ignore-submodules=dirty")
        names = to_text(repository.query("diff-index", *options, base, "--"))
        edited = edited.union(names.split("\0")[:-1])
    # No file has this name.
    named = [pathspec(path) for path in sorted(edited) or [".git"]]
    return named if sum(map(len, named)) <= _MAX_PATHSPEC_CHARACTERS else []


def version_on_disk(root: Path, path: str) -> Version:
    file = root / os.fsdecode(to_bytes(path))
    mode = file.lstat().st_mode
    return Version(path.rstrip("/"), SUBMODULE_MODE if stat.S_ISDIR(mode) else mode, file)


def _without_filters(repository: Repository) -> dict[str, str]:
    """Comparing the work tree would otherwise run the clean filters that its attributes name."""
    keys = repository.query(
        "config", "-z", "--name-only", "--get-regexp", r"^filter\.", accept=(0, 1)
    )
    return with_config((key, "") for key in to_text(keys).split("\0")[:-1])


def select_paths(repository: Repository, span: Span, pathspecs: Sequence[str]) -> set[str]:
    """Return the changed paths that match. A pathspec that matches no file is a typing error."""
    if span.commit:
        everything = ["diff-tree", "-r", "--name-only", repository.empty_tree, span.commit]
    else:
        everything = ["ls-files", "--cached", "--others", "--exclude-standard"]
    for path in pathspecs:
        matched = repository.run(*everything, "--", path)
        if not matched and not list_entries(repository, [span], [path])[0][0]:
            raise CodeauditError(f"the path '{path}' matches no file in {span.description}")
    return {entry.path for entry in list_entries(repository, [span], pathspecs)[0][0]}


def tree_entries(repository: Repository, commit: str, pathspecs: Sequence[str] = ()) -> list[Entry]:
    """A tree is a change from nothing."""
    sides = (repository.empty_tree, commit)
    return next(parse_raw(repository.run("diff-tree", "-r", *_RAW, *sides, "--", *pathspecs)))


def list_notes(repository: Repository, *refs: str) -> dict[str, tuple[str, int]]:
    """Return the blob and the size of each commit's note, from the last ref that has one."""
    trees = repository.describe_objects(f"{ref}^{{tree}}" for ref in refs)
    listed = b"".join(repository.run("ls-tree", "-rlz", "--full-tree", tree) for tree in trees)
    notes = {}
    for row in to_text(listed).split("\0")[:-1]:
        facts, _, name = row.partition("\t")
        _, kind, blob, size = facts.split()
        # Git spreads many notes over folders, named by the first digits of the commit.
        if kind == "blob":
            notes[name.replace("/", "")] = blob, int(size) if size.isdigit() else 0
    return notes


def common_to_all(sides: list[list[Entry]]) -> list[list[Entry]]:
    """A merge adds nothing to a file that it takes whole from one parent."""
    if len(sides) == 1:
        return sides
    common = set.intersection(*({entry.path for entry in side} for side in sides))
    return [[entry for entry in side if entry.path in common] for side in sides]
