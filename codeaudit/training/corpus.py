"""Extract the groups of labelled commits, one resumable shard on disk for each repository."""

import hashlib
import json
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from enum import IntEnum
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from codeaudit.core.changes import FileChange
from codeaudit.detection.features.batch import Batch
from codeaudit.detection.features.extract import (
    FEATURES_VERSION,
    batches,
    extract_features,
    extract_groups,
)
from codeaudit.detection.features.hashing import Family, Hashes
from codeaudit.detection.features.layout import Floats
from codeaudit.git.mining import read_messages
from codeaudit.git.repository import Repository
from codeaudit.languages.parsing import Ints
from codeaudit.plumbing.files import replacing
from codeaudit.plumbing.progress import Progress
from codeaudit.plumbing.sequences import group_by
from codeaudit.plumbing.workers import run_jobs
from codeaudit.training.clones import Clones, labelled_changes, tree_sample
from codeaudit.training.rewrites import rename_identifiers, shorten, strip_comments
from codeaudit.training.table import Row


class Kind(IntEnum):
    """What a sample is: a commit, an altered copy of one, or a file of a whole tree."""

    COMMIT = 0
    SHORT = 1
    STRIPPED = 2
    RENAMED = 3
    TREE_FILE = 4


# Each rewrite, and the share of commits that get it.
_REWRITES = {
    Kind.SHORT: (shorten, 0.08),
    Kind.STRIPPED: (strip_comments, 0.1),
    Kind.RENAMED: (rename_identifiers, 0.015),
}
# A rewrite parses each file twice more, so larger commits get none.
_FILES_A_REWRITE = 8
_MESSAGE_LENGTH = 4_000


@dataclass(frozen=True, slots=True)
class Shard:
    """Samples, their groups, and the groups' features, each in the order of the one before."""

    messages: NDArray[np.uint8]
    """The commit message of each of the repository's rows, as a list in JSON."""
    sample_rows: Ints
    sample_kinds: NDArray[np.uint8]
    group_samples: Ints
    group_files: Ints
    layout: Floats
    key_counts: Ints
    keys: Hashes


def extract_shards(
    rows: Sequence[Row], clones: Clones, work: Path, seed: int, jobs: int, progress: Progress
) -> list[tuple[list[Row], Path]]:
    """Each repository's rows, and the shard that holds its groups."""
    # Which commits are presumed changes with the bundled model, so they get a shard of their own.
    grouped = list(group_by(rows, lambda row: (row.repo, row.label == "presumed")).values())
    paths = run_jobs(partial(_ensure_shard, clones=clones, work=work, seed=seed), grouped, jobs)
    found = zip(grouped, progress(paths, len(grouped), "Extracting groups"), strict=True)
    return [(its_rows, path) for its_rows, path in found if path]


def load_shard(path: Path) -> Shard:
    with np.load(path) as arrays:
        return Shard(**arrays)


def _ensure_shard(rows: list[Row], clones: Clones, work: Path, seed: int) -> Path | None:
    identity = hashlib.sha256(
        repr((FEATURES_VERSION, len(Family), seed, rows)).encode()
    ).hexdigest()[:16]
    path = work / f"{rows[0].repo.replace('/', '+')}-{identity}.npz"
    if not path.exists():
        if not (shard := _extract(rows, clones, seed)):
            return None
        with replacing(path) as stream:
            np.savez(stream, **{field.name: getattr(shard, field.name) for field in fields(shard)})
    return path


def _samples(
    repository: Repository, rows: list[Row], seed: int
) -> Iterator[tuple[Row, Kind, list[FileChange]]]:
    for row, files in labelled_changes(repository, rows):
        yield row, Kind.COMMIT, files
        draw = random.Random(f"{seed} {row.commit}")
        for kind, (rewrite, share) in _REWRITES.items():
            if draw.random() < share and len(files) <= _FILES_A_REWRITE:
                yield row, kind, rewrite(files, draw)
    for row, files in tree_sample(repository, rows, seed):
        yield row, Kind.TREE_FILE, files


def _extract(rows: list[Row], clones: Clones, seed: int) -> Shard | None:
    repository, index_of = clones.open(rows[0].repo), {row: at for at, row in enumerate(rows)}
    sample_rows, sample_kinds, file_samples = [], [], []

    def files() -> Iterator[FileChange]:
        for sample, (row, kind, its_files) in enumerate(_samples(repository, rows, seed)):
            sample_rows.append(index_of[row])
            sample_kinds.append(kind)
            file_samples.extend([sample] * len(its_files))
            yield from its_files

    group_counts, features = [], []
    for batch in batches(files()):
        extraction = extract_groups(batch)
        group_counts += [len(groups or ()) for groups in extraction.groups]
        if extraction.batch:
            features.append(_by_group(extraction.batch))
    if not features:
        return None
    messages = read_messages(repository, (rows[at].commit for at in sample_rows))
    listed = [messages.get(row.commit, "")[:_MESSAGE_LENGTH] for row in rows]
    return Shard(
        np.frombuffer(json.dumps(listed).encode(), np.uint8),
        np.array(sample_rows),
        np.array(sample_kinds, np.uint8),
        np.repeat(file_samples, group_counts),
        np.repeat(np.arange(len(group_counts)), group_counts),
        *map(np.concatenate, zip(*features, strict=True)),
    )


def _by_group(batch: Batch) -> tuple[Floats, Ints, Hashes]:
    """The layout, how many features each group has, and those features, group after group."""
    features = extract_features(batch)
    order = np.argsort(features.groups.astype(np.min_scalar_type(batch.size)), kind="stable")
    return features.layout, np.bincount(features.groups, minlength=batch.size), features.keys[order]
