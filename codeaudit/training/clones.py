"""Find the clones that a table names, and read its commits through the scan pipeline."""

import random
import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

from codeaudit.core.changes import Change, FileChange
from codeaudit.core.errors import CodeauditError
from codeaudit.diffs.loading import Listing, Selection, read_changes
from codeaudit.git.clones import ensure_clone
from codeaudit.git.entries import list_entries, tree_entries
from codeaudit.git.mining import newest
from codeaudit.git.repository import Repository
from codeaudit.git.revisions import commit_spans
from codeaudit.languages.registry import LANGUAGES, is_notebook, language_by_suffix
from codeaudit.plumbing.sequences import chunks, group_by
from codeaudit.training.table import Row

Item = TypeVar("Item")
Result = TypeVar("Result")

_SHARING_HEADERS = ("c", "cpp")
_COMMITS_AT_ONCE = 50
_TREE_FILES = 16
_TREE_FILE_LINES = 1_500


@dataclass(frozen=True, slots=True)
class Clones:
    """Patterns with `{owner}` and `{name}`: where clones lie, and where missing ones come from."""

    pattern: str
    remote: str

    def _places(self, repo: str) -> tuple[Path, str]:
        owner, name = repo.split("/")
        try:
            path, url = (p.format(owner=owner, name=name) for p in (self.pattern, self.remote))
        except (KeyError, IndexError, ValueError) as error:
            raise CodeauditError("a pattern may hold only {owner} and {name}") from error
        return Path(path).absolute(), url

    def has(self, repo: str) -> bool:
        return self._places(repo)[0].exists()

    def open(self, repo: str) -> Repository:
        clone, url = self._places(repo)
        try:
            # A mirror has the pull-request refs, where most AI commits live.
            ensure_clone(url, clone, mirror=True)
        except CodeauditError as error:
            raise CodeauditError(f"{repo} is not at {clone}, and {error}") from error
        return Repository(clone)


def family_of(path: str) -> str | None:
    """Notebooks are left out: people write them in another style than source files."""
    language = language_by_suffix(path)
    return LANGUAGES[language].family if language and not is_notebook(path) else None


def kin_of(family: str) -> tuple[str, ...]:
    """The families whose files count for a commit in this one."""
    return _SHARING_HEADERS if family in _SHARING_HEADERS else (family,)


def pathspecs_of(families: Sequence[str]) -> list[str]:
    """Git then opens no other file, so a clone that holds only source files will do."""
    specs = (spec for spec in LANGUAGES.values() if spec.family in families)
    patterns = (f"*.{suffix}" for spec in specs for suffix in spec.suffixes)
    return [pattern for pattern in patterns if family_of(pattern)]


def readable(read: Callable[[Sequence[Item]], list[Result]], items: Sequence[Item]) -> list[Result]:
    """What `read` gives for the items, less those for which the clone lacks an object."""
    try:
        return read(items) if items else []
    except CodeauditError:
        half = len(items) // 2
        return readable(read, items[:half]) + readable(read, items[half:]) if half else []


def labelled_changes(
    repository: Repository, rows: Sequence[Row]
) -> Iterator[tuple[Row, list[FileChange]]]:
    """What each commit adds in its row's language. Commits that the clone lacks are left out."""
    present = repository.describe_objects(f"{row.commit}^{{tree}}" for row in rows)
    rows = [row for row in rows if f"{row.commit}^{{tree}}" in present]
    for language, its_rows in group_by(rows, lambda row: row.language).items():
        for chunk in chunks(its_rows, _COMMITS_AT_ONCE):
            for row, change in readable(partial(_load, repository, kin_of(language)), chunk):
                if change.files:
                    yield row, change.files


def _load(
    repository: Repository, families: Sequence[str], rows: Sequence[Row]
) -> list[tuple[Row, Change]]:
    spans = commit_spans(repository, [row.commit for row in rows])
    listings = [Listing(its, {}) for its in list_entries(repository, spans, pathspecs_of(families))]
    return list(zip(rows, read_changes(repository, listings, Selection()), strict=True))


def tree_sample(
    repository: Repository, rows: Sequence[Row], seed: int
) -> Iterator[tuple[Row, list[FileChange]]]:
    """Whole files from the tree of the newest `human` commit, as an audit would meet them."""
    language = statistics.mode(row.language for row in rows)
    human = {row.commit: row for row in rows if (row.label, row.language) == ("human", language)}
    if not (present := repository.describe_objects(human)):
        return
    row = human[newest(repository, present)]
    entries = tree_entries(repository, row.commit, pathspecs_of(kin_of(language)))
    drawn = random.Random(seed).sample(entries, min(len(entries), _TREE_FILES))
    listings = [Listing([[entry]], {}) for entry in drawn]
    for change in readable(lambda its: read_changes(repository, its, Selection()), listings):
        if change.files and change.files[0].text.count("\n") <= _TREE_FILE_LINES:
            yield row, change.files
