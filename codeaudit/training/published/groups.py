"""The groups of labelled files, before any dictionary or scaler has seen them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.sparse import csr_matrix, vstack

from codeaudit.core.changes import FileChange, to_lines, to_ranges
from codeaudit.core.errors import CodeauditError
from codeaudit.detection.features.batch import GroupedFile, make_batch
from codeaudit.detection.features.extract import batches
from codeaudit.detection.features.layout import Floats
from codeaudit.languages.groups import CodeGroup, cut_groups
from codeaudit.languages.parsing import Ints, TooDeepError, parse
from codeaudit.plumbing.progress import Progress, silent
from codeaudit.plumbing.sequences import chunks
from codeaudit.plumbing.text import split_lines
from codeaudit.plumbing.workers import run_jobs
from codeaudit.training.clones import Clones, labelled_changes
from codeaudit.training.dataset import Mask
from codeaudit.training.published.recipe import METHODS, Recipe
from codeaudit.training.published.terms import layout_features, term_matrix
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


def group_file(file: FileChange, group_lines: int | None) -> GroupedFile | None:
    """Without `group_lines`, the groups that a scan cuts. None where there is no group."""
    if not file.added:
        return None
    try:
        parsed = parse(file)
    except TooDeepError:
        return None
    groups = _windows(file, group_lines) if group_lines else cut_groups(parsed, file.added)
    return (parsed, groups) if groups else None


def _windows(file: FileChange, size: int) -> list[CodeGroup]:
    lines, added = split_lines(file.text), list(to_lines(file.added))
    groups = []
    for window in chunks(added, size):
        if filled := [number for number in window if lines[number - 1].strip()]:
            inside = (number for number in window if filled[0] <= number <= filled[-1])
            groups.append(CodeGroup(to_ranges(inside), len(filled)))
    return groups


@dataclass(frozen=True, slots=True)
class Groups:
    """Everything goes by group."""

    files: Ints
    owners: Ints
    is_positive: Mask
    layout: Floats
    terms: list[csr_matrix]

    def __len__(self) -> int:
        return len(self.files)

    def take(self, chosen: Ints) -> "Groups":
        return Groups(
            self.files[chosen],
            self.owners[chosen],
            self.is_positive[chosen],
            self.layout[chosen],
            [matrix[chosen] for matrix in self.terms],
        )


def extract(examples: Sequence[Example], recipe: Recipe, progress: Progress = silent) -> Groups:
    kinds, encode = METHODS[recipe.method].terms, partial(_cls_means, recipe.encoder)
    counts: list[int] = []
    layouts, terms = [], []
    chunks = list(batches(example.file for example in examples))
    for chunk in progress(chunks, len(chunks), "Extracting groups"):
        grouped = [group_file(file, recipe.group_lines) for file in chunk]
        counts += [len(its[1]) if its else 0 for its in grouped]
        if any(grouped):
            batch = make_batch([its for its in grouped if its])
            layouts.append(layout_features(batch))
            terms.append([term_matrix(batch, kind, encode) for kind in kinds])
    files = np.repeat(np.arange(len(examples)), counts)
    is_positive = np.array([example.is_positive for example in examples], bool)[files]
    if is_positive.all() or not is_positive.any():
        raise CodeauditError("the data must hold code of both classes")
    owners = np.unique([example.owner for example in examples], return_inverse=True)[1]
    matrices = [vstack(parts, "csr") for parts in zip(*terms, strict=True)]
    return Groups(files, owners[files], is_positive, np.concatenate(layouts), matrices)


def _cls_means(encoder: str, texts: list[str]) -> list[float]:
    """Only the methods that encode pay for importing torch."""
    from codeaudit.training.published.encoder import cls_means

    return cls_means(encoder, texts)
