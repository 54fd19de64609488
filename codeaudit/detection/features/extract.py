"""Groups and their features: the one path that scanning and training share."""

from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np
from msgspec import Struct

from codeaudit.core.changes import FileChange
from codeaudit.detection.features.batch import Batch, GroupedFile, make_batch
from codeaudit.detection.features.comments import (
    letter_features,
    pattern_features,
    placement_features,
    stem_features,
)
from codeaudit.detection.features.families import (
    bigram_features,
    leaf_features,
    line_features,
    name_features,
    shape_features,
    word_features,
)
from codeaudit.detection.features.hashing import FAMILY_SHIFT, Block, Family, Hashes
from codeaudit.detection.features.layout import Floats, layout_figures
from codeaudit.detection.features.lexer import tokenize
from codeaudit.languages.groups import CodeGroup, cut_groups
from codeaudit.languages.parsing import Ints, ParsedFile, TooDeepError, parse
from codeaudit.plumbing import sequences
from codeaudit.plumbing.arrays import starts_run

FEATURES_VERSION = 1
"""Raise it whenever groups or features change: a model only fits the version it was trained on."""

_BATCH_BYTES = 400_000
_ALL = frozenset(Family)
# Each source of features, with the families that it yields.
_SOURCES = {
    word_features: {Family.CODE, Family.COMMENTS, Family.STRINGS, Family.COMMENT_FORM},
    name_features: {Family.NAMES},
    shape_features: {Family.SHAPES, Family.COMMENT_FORM},
    bigram_features: {Family.SYNTAX, Family.COMMENT_FORM},
    leaf_features: {Family.LEAVES},
    line_features: {Family.LINES, Family.COMMENT_FORM},
    letter_features: {Family.COMMENT_LETTERS},
    stem_features: {Family.COMMENT_STEMS},
    pattern_features: {Family.COMMENT_PATTERNS},
    placement_features: {Family.COMMENT_PLACEMENT},
}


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


def feature_blocks(batch: Batch, families: Collection[Family]) -> tuple[list[Block], Floats]:
    """Every occurrence of each feature of these families, maybe of others too, and the layout."""
    tokens = tokenize(batch)
    sources = (source for source, yields in _SOURCES.items() if yields.intersection(families))
    blocks = [block for source in sources for block in source(batch, tokens)]
    return blocks, layout_figures(batch, tokens)


def distinct_features(
    blocks: list[Block], layout: Floats, families: Collection[Family]
) -> Features:
    pairs = np.empty((sum(len(block.keys) for block in blocks), 2), "<u4")
    np.concatenate([block.units.groups for block in blocks], out=pairs[:, 0], casting="unsafe")
    np.concatenate([block.keys for block in blocks], out=pairs[:, 1])
    packed = pairs.view("<u8").ravel()
    if any(its.intersection(families) and its.difference(families) for its in _SOURCES.values()):
        is_wanted = np.array([family in families for family in Family])
        packed = packed.compress(is_wanted.take(pairs[:, 1] >> FAMILY_SHIFT))
    packed.sort()
    distinct = packed.compress(starts_run(packed)).view("<u4")
    return Features(distinct[1::2].copy(), distinct[::2].astype(np.intp), layout)


def extract_features(batch: Batch, families: Collection[Family] = _ALL) -> Features:
    return distinct_features(*feature_blocks(batch, families), families)
