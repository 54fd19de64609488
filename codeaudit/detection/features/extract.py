"""Groups and their features: the one path that scanning and training share."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from msgspec import Struct

from codeaudit.core.changes import FileChange
from codeaudit.detection.features.batch import Batch, GroupedFile, make_batch
from codeaudit.detection.features.comments import comment_features
from codeaudit.detection.features.families import (
    bigram_features,
    line_features,
    name_features,
    shape_features,
    word_features,
)
from codeaudit.detection.features.hashing import Block, Hashes
from codeaudit.detection.features.layout import Floats, layout_figures
from codeaudit.detection.features.lexer import tokenize
from codeaudit.languages.groups import CodeGroup, cut_groups
from codeaudit.languages.parsing import Ints, ParsedFile, TooDeepError, parse
from codeaudit.plumbing import sequences

FEATURES_VERSION = 1
"""Raise it whenever groups or features change: a model only fits the version it was trained on."""

_BATCH_BYTES = 400_000
_FAMILIES = (
    word_features,
    name_features,
    shape_features,
    bigram_features,
    line_features,
    comment_features,
)


class Features(Struct, frozen=True):
    """The distinct (key, group) pairs of a batch, ordered by key, and its layout figures."""

    keys: Hashes
    groups: Ints
    layout: Floats


class Extraction(Struct, frozen=True):
    groups: list[list[CodeGroup] | None]
    """For each file; None where it is nested too deeply."""
    batch: Batch | None
    """None where no file has a group."""
    parsed: dict[FileChange, ParsedFile]


def batches(files: Iterable[FileChange]) -> Iterator[list[FileChange]]:
    """Enough text to repay numpy's overhead, little enough to stay in the processor's cache."""
    return sequences.batches(files, lambda file: len(file.text), _BATCH_BYTES)


def extract_groups(files: Sequence[FileChange]) -> Extraction:
    groups: list[list[CodeGroup] | None] = []
    grouped: list[GroupedFile] = []
    parses = {}
    for file in files:
        try:
            parsed = parses[file] = parse(file)
        except TooDeepError:
            groups.append(None)
            continue
        groups.append(cut := cut_groups(parsed, file.added))
        if cut:
            grouped.append((parsed, cut))
    return Extraction(groups, make_batch(grouped) if grouped else None, parses)


def feature_blocks(batch: Batch) -> tuple[list[Block], Floats]:
    """Every occurrence of every feature, and the layout figures."""
    tokens = tokenize(batch)
    blocks = [block for family in _FAMILIES for block in family(batch, tokens)]
    return blocks, layout_figures(batch, tokens)


def distinct_features(blocks: list[Block], layout: Floats) -> Features:
    pairs = np.empty((sum(len(block.keys) for block in blocks), 2), "<u4")
    np.concatenate([block.units.groups for block in blocks], out=pairs[:, 0], casting="unsafe")
    np.concatenate([block.keys for block in blocks], out=pairs[:, 1])
    packed = pairs.view("<u8").ravel()
    packed.sort()
    distinct = packed.compress(np.concatenate(([True], packed[1:] != packed[:-1]))).view("<u4")
    return Features(distinct[1::2].copy(), distinct[::2].astype(np.intp), layout)


def extract_features(batch: Batch) -> Features:
    return distinct_features(*feature_blocks(batch))
