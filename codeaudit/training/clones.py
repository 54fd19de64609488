"""Find the clones that a table names, and read its commits through the scan pipeline."""

import random
import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from codeaudit.core.changes import Change, FileChange
from codeaudit.core.errors import CodeauditError
from codeaudit.diffs.loading import Listing, Selection, load_changes, read_changes
from codeaudit.git.clones import ensure_clone
from codeaudit.git.entries import tree_entries
from codeaudit.git.mining import newest
from codeaudit.git.repository import Repository
from codeaudit.git.revisions import commit_spans
from codeaudit.languages.registry import LANGUAGES, is_notebook, language_by_suffix
from codeaudit.plumbing.sequences import chunks
from codeaudit.training.table import Row

Item = TypeVar("Item")
Result = TypeVar("Result")

_COMMITS_AT_ONCE = 40
_TREE_FILES = 24
_TREE_FILE_LINES = 1_500


@dataclass(frozen=True, slots=True)
class Clones:
    """Patterns with `{owner}` and `{name}`: where clones lie, and where missing ones come from."""

    pattern: str
    remote: str

    def open(self, repo: str) -> Repository:
        owner, name = repo.split("/")
        try:
            path, url = (p.format(owner=owner, name=name) for p in (self.pattern, self.remote))
        except (KeyError, IndexError, ValueError) as error:
            raise CodeauditError("a pattern may hold only {owner} and {name}") from error
        clone = Path(path).absolute()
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


def readable(read: Callable[[Sequence[Item]], list[Result]], items: Sequence[Item]) -> list[Result]:
    """What `read` gives for the items, less those for which the clone lacks an object."""
    try:
        return read(items)
    except CodeauditError:
        half = len(items) // 2
        return readable(read, items[:half]) + readable(read, items[half:]) if half else []


def labelled_changes(
    repository: Repository, rows: Sequence[Row]
) -> Iterator[tuple[Row, list[FileChange]]]:
    """What each commit adds in its row's language. Commits that the clone lacks are left out."""
    present = repository.describe_objects(f"{row.commit}^{{tree}}" for row in rows)
    rows = [row for row in rows if f"{row.commit}^{{tree}}" in present]
    families = {row.language for row in rows}
    selection = Selection(excluded=lambda path: family_of(path) not in families)

    def load(chunk: Sequence[Row]) -> list[tuple[Row, Change]]:
        spans = commit_spans(repository, [row.commit for row in chunk])
        return list(zip(chunk, load_changes(repository, spans, selection), strict=True))

    for chunk in chunks(rows, _COMMITS_AT_ONCE):
        for row, change in readable(load, chunk):
            if files := [file for file in change.files if family_of(file.path) == row.language]:
                yield row, files


def tree_sample(
    repository: Repository, rows: Sequence[Row], seed: int
) -> Iterator[tuple[Row, list[FileChange]]]:
    """Whole files from the tree of the newest `human` commit, as an audit would meet them."""
    language = statistics.mode(row.language for row in rows)
    human = {row.commit: row for row in rows if (row.label, row.language) == ("human", language)}
    if not (present := repository.describe_objects(human)):
        return
    row = human[newest(repository, present)]
    entries = [e for e in tree_entries(repository, row.commit) if family_of(e.path) == row.language]
    for entry in random.Random(seed).sample(entries, min(len(entries), _TREE_FILES)):
        try:
            (change,) = read_changes(repository, [Listing([[entry]], {})], Selection())
        except CodeauditError:
            continue
        if change.files and change.files[0].text.count("\n") <= _TREE_FILE_LINES:
            yield row, change.files
