"""Syntax-tree bigrams: nested ones over node types, and compressed ones that keep a leaf's text."""

from collections.abc import Iterator

import numpy as np

from codeaudit.detection.features.batch import Batch
from codeaudit.detection.features.hashing import Block, Family, block, mix, unless_commented
from codeaudit.detection.features.lexer import Tokens

_PREFIX = 4
# A node's length in bytes, in steps that widen as it grows.
_LENGTH_STEPS = np.searchsorted([2, 4, 7, 11, 16, 22, 30, 45, 80, 160, 400], np.arange(402))


def bigram_features(batch: Batch, tokens: Tokens) -> Iterator[Block]:
    nodes, units = batch.nodes, batch.nodes.units
    edges = mix(nodes.parents, nodes.kinds)
    family = unless_commented(Family.SYNTAX, nodes.is_comment)
    lengths = _LENGTH_STEPS.take(units.ends - units.starts, mode="clip")
    yield block(family, mix(edges, nodes.grandparents), units)
    yield block(family, mix(edges, lengths), units)
    yield block(
        unless_commented(family, nodes.after_comment), mix(~edges, nodes.elder_siblings), units
    )

    chosen = nodes.leaves[~nodes.is_comment[nodes.leaves]]
    leaves, edges = units.take(chosen), edges[chosen]
    yield block(Family.LEAVES, mix(edges, tokens.hasher(leaves.starts, leaves.ends)), leaves)
    # How a long name starts (get, test, should, is) is shared by projects that share no name.
    long = np.flatnonzero(leaves.ends - leaves.starts > _PREFIX)
    names = leaves.take(long)
    prefixes = tokens.hasher(names.starts, names.starts + _PREFIX)
    yield block(Family.LEAVES, mix(~edges[long], prefixes), names)
