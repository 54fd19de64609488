"""What labelled commits add, as examples for the paper's methods."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from codeaudit.core.changes import FileChange
from codeaudit.plumbing.progress import Progress
from codeaudit.plumbing.workers import run_jobs
from codeaudit.training.clones import Clones, labelled_changes
from codeaudit.training.table import Row, by_repository


@dataclass(frozen=True, slots=True)
class Example:
    file: FileChange
    is_positive: bool
    owner: str
    """No owner has files on both sides of a split."""


def read_examples(
    rows: Sequence[Row], clones: Clones, jobs: int, progress: Progress
) -> list[Example]:
    repositories = list(by_repository(rows).values())
    read = run_jobs(partial(_of_repository, clones=clones), repositories, jobs)
    return [one for its in progress(read, len(repositories), "Reading commits") for one in its]


def _of_repository(rows: list[Row], clones: Clones) -> list[Example]:
    return [
        Example(file, row.label == "ai", row.owner)
        for row, files in labelled_changes(clones.open(rows[0].repo), rows)
        for file in files
    ]
