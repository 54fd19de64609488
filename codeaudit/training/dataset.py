"""All shards as one data set, over the features that enough owners use."""

import json
import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, vstack

from codeaudit.core.errors import CodeauditError
from codeaudit.detection.features.hashing import FAMILY_SHIFT, Family, Hashes
from codeaudit.detection.features.layout import Floats
from codeaudit.detection.lexicon import FAMILIES, Matches, Reals, family_edges, find_keys
from codeaudit.languages.parsing import Ints
from codeaudit.plumbing.arrays import starts_run
from codeaudit.training.corpus import Kind, load_shard
from codeaudit.training.table import BY_AI, UNCERTAIN, Row

Mask = NDArray[np.bool_]

# Each takes 11 bytes of a model file, which is to stay under 12 MB.
MAX_FEATURES = 980_000
# A feature that few owners use names a project, not a way of writing.
_MIN_OWNERS = 5


@dataclass(frozen=True, slots=True)
class Dataset:
    keys: Hashes
    key_owners: NDArray[np.int32]
    """Fold by feature: how many of the fold's owners use it."""
    min_owners: int

    rows: list[Row]
    """Each sample's row. The fields up to `folds` also go by sample."""
    messages: list[str]
    kinds: NDArray[np.uint8]
    owners: Ints
    labels: NDArray[np.str_]
    languages: NDArray[np.str_]
    folds: Ints

    samples: Ints
    """Each group's sample; the rest also go by group."""
    files: Ints
    layout: Floats
    totals: NDArray[np.int32]
    """How many features of each family it has, in the vocabulary or not."""
    present: list[csr_matrix]
    """One matrix a family, so that its weights fit in the processor's cache."""

    @property
    def fold_count(self) -> int:
        return len(self.key_owners)

    @property
    def lines(self) -> Reals:
        return self.layout[:, 0].astype(np.float64)

    @property
    def is_ai(self) -> Mask:
        return np.isin(self.labels, BY_AI)

    @property
    def is_certain(self) -> Mask:
        return ~np.isin(self.labels, UNCERTAIN)

    @property
    def commits(self) -> list[Row]:
        return [row for row, kind in zip(self.rows, self.kinds, strict=True) if kind == Kind.COMMIT]

    def span(self, family: Family) -> slice:
        """Where a family's features lie among `keys`."""
        return slice(*family_edges(self.keys)[family : family + 2])

    def matches(self, groups: Ints) -> Matches:
        entries, cells, edges = [], [], family_edges(self.keys)
        for family, matrix in enumerate(self.present):
            present = matrix[groups]
            entries.append(present.indices + edges[family])
            its_cells = np.arange(len(groups)) * FAMILIES + family
            cells.append(np.repeat(its_cells, np.diff(present.indptr)))
        totals = self.totals[groups].ravel().astype(np.intp)
        return Matches(np.concatenate(entries), np.concatenate(cells), totals)


def load_dataset(shards: Sequence[tuple[list[Row], Path]], folds: int, seed: int) -> Dataset:
    listed = [row for rows, _ in shards for row in rows]
    # A team that trains on its own code has one owner, so each repository counts as one.
    few_owners = len({row.owner for row in listed}) < folds
    owner = {row.repo: row.repo if few_owners else row.owner for row in listed}
    fold_of = _deal_folds(listed, owner, folds, seed)
    owner_of = {name: index for index, name in enumerate(fold_of)}
    keys, key_owners, min_owners = _vocabulary(shards, owner, fold_of)
    rows: list[Row] = []
    files: list[Ints] = []
    kinds, messages, samples, layouts, totals, present = [], [], [], [], [], []
    for its_rows, path in shards:
        shard = load_shard(path)
        samples.append(shard.group_samples + len(rows))
        files.append(shard.group_files + (files[-1][-1] + 1 if files else 0))
        rows += [its_rows[index] for index in shard.sample_rows]
        kinds.append(shard.sample_kinds)
        layouts.append(shard.layout)
        said = json.loads(shard.messages.tobytes())
        messages += [said[index] for index in shard.sample_rows]
        size = len(shard.key_counts)
        groups = np.repeat(np.arange(size), shard.key_counts)
        cells = groups * FAMILIES + (shard.keys >> FAMILY_SHIFT)
        totals.append(np.bincount(cells, minlength=size * FAMILIES).reshape(size, FAMILIES))
        present.append(_by_family(keys, _positions(keys, shard.keys), groups, size))
    return Dataset(
        keys,
        key_owners,
        min_owners,
        rows,
        messages,
        kinds=np.concatenate(kinds),
        owners=np.array([owner_of[owner[row.repo]] for row in rows]),
        labels=np.array([row.label for row in rows]),
        languages=np.array([row.language for row in rows]),
        folds=np.array([fold_of[owner[row.repo]] for row in rows]),
        samples=np.concatenate(samples),
        files=np.concatenate(files),
        layout=np.concatenate(layouts),
        totals=np.concatenate(totals, dtype=np.int32),
        # Popping frees each shard's matrix as soon as it is stacked.
        present=[vstack([its.pop(0) for its in present], "csr") for _ in Family],
    )


def _by_family(keys: Hashes, found: NDArray[np.int32], groups: Ints, size: int) -> list[csr_matrix]:
    """`found` holds the position among `keys`, or -1, of each feature of each group."""
    known = found >= 0
    offsets = np.cumsum([0, *np.bincount(groups[known], minlength=size)])
    matrix = csr_matrix((np.ones(offsets[-1], bool), found[known], offsets), (size, len(keys)))
    return [matrix[:, start:stop] for start, stop in pairwise(family_edges(keys))]


def _deal_folds(rows: list[Row], owner: dict[str, str], folds: int, seed: int) -> dict[str, int]:
    """Deal owners like cards, sorted so that every fold gets its share of each kind."""
    labels: dict[str, set[str]] = {}
    languages = {}
    for row in rows:
        labels.setdefault(owner[row.repo], set()).add(row.label)
        languages[owner[row.repo]] = row.language
    with_ai = sum("ai" in its for its in labels.values())
    with_human = sum(not its.issubset(BY_AI) for its in labels.values())
    if min(with_ai, with_human) < 2:
        raise CodeauditError(
            "error rates are measured on repositories left out of training, so AI and human "
            f"commits must each come from 2 or more; found {with_ai} and {with_human}"
        )
    owners = sorted(labels)
    random.Random(seed).shuffle(owners)
    owners.sort(key=lambda name: (sorted(labels[name]), languages[name]))
    folds = min(folds, with_ai, with_human)
    return {name: index % folds for index, name in enumerate(owners)}


def _vocabulary(
    shards: Sequence[tuple[list[Row], Path]], owner_by_repo: dict[str, str], fold_of: dict[str, int]
) -> tuple[Hashes, NDArray[np.int32], int]:
    used: dict[str, Hashes] = {}
    for rows, path in shards:
        owner = owner_by_repo[rows[0].repo]
        earlier = used.get(owner, np.zeros(0, np.uint32))
        used[owner] = _distinct(np.concatenate([earlier, load_shard(path).keys]))
    keys, counts = np.unique(np.concatenate(list(used.values())), return_counts=True)
    min_owners = max(1, min(_MIN_OWNERS, len(used) // 4))
    while np.count_nonzero(counts >= min_owners) > MAX_FEATURES:
        min_owners += 1
    keys = keys[counts >= min_owners]
    key_owners = np.zeros((max(fold_of.values()) + 1, len(keys)), np.int32)
    for owner, its_keys in used.items():
        found = _positions(keys, its_keys)
        key_owners[fold_of[owner], found[found >= 0]] += 1
    return keys, key_owners, min_owners


def _distinct(keys: Hashes) -> Hashes:
    """Several times faster than `np.unique`, which hashes."""
    keys.sort()
    return keys[starts_run(keys)]


def _positions(vocabulary: Hashes, keys: Hashes) -> NDArray[np.int32]:
    """Each key's index in the vocabulary, or -1. Searching in sorted order stays in the cache."""
    packed = np.sort(keys.astype(np.uint64) << 32 | np.arange(len(keys), dtype=np.uint64))
    positions = np.empty(len(keys), np.int32)
    positions[packed & 0xFFFFFFFF] = find_keys(vocabulary, (packed >> 32).astype(np.uint32))
    return positions
