"""The hashed features: tokens, words in names, token shapes, syntax-tree bigrams and lines."""

from collections.abc import Iterator

import numpy as np

from codeaudit.detection.features.batch import Batch
from codeaudit.detection.features.hashing import (
    Block,
    Family,
    Units,
    block,
    mix,
    previous,
    unless_commented,
    widened,
)
from codeaudit.detection.features.lexer import Tokens
from codeaudit.languages.grammar import Role

_PREFIX = 4
# A node's length in bytes, in steps that widen as it grows.
_LENGTH_STEPS = np.searchsorted([2, 4, 7, 11, 16, 22, 30, 45, 80, 160, 400], np.arange(402))


def word_features(batch: Batch, tokens: Tokens) -> Iterator[Block]:
    pairs = mix(previous(tokens.hashes, tokens.range_firsts), tokens.hashes)
    yield block(tokens.zones, tokens.hashes, tokens.units)
    is_comment = tokens.zones == Role.COMMENT
    just_after = widened(is_comment, tokens.range_firsts) & ~is_comment
    yield block(unless_commented(tokens.zones, just_after), pairs, tokens.units, width=2)

    # Phrasing tells more than any other family, so comments get triples too.
    prose = tokens.in_comments
    triples = mix(previous(pairs, tokens.range_firsts)[prose], tokens.hashes[prose])
    yield block(Family.COMMENTS, triples, tokens.units.take(prose), width=3)


def name_features(batch: Batch, tokens: Tokens) -> Iterator[Block]:
    in_code = np.flatnonzero(tokens.zones[tokens.word_tokens] == Role.CODE)
    units, owners = tokens.words.take(in_code), tokens.word_tokens[in_code]
    words = tokens.hasher(units.starts, units.ends)
    yield block(Family.NAMES, words, units)

    second = np.flatnonzero(owners[1:] == owners[:-1]) + 1
    pairs = mix(words[second - 1], words[second])
    spans = Units(units.groups[second], units.starts[second - 1], units.ends[second])
    yield block(Family.NAMES, pairs, spans)


def shape_features(batch: Batch, tokens: Tokens) -> Iterator[Block]:
    shapes = mix(tokens.shapes, tokens.spaced.view(np.uint8))
    run, commented = shapes, tokens.zones == Role.COMMENT
    for width in range(2, 6):
        run = mix(previous(run, tokens.range_firsts), shapes)
        commented = widened(commented, tokens.range_firsts)
        if width in (3, 5):
            yield block(unless_commented(Family.SHAPES, commented), run, tokens.units, width)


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


def leaf_features(batch: Batch, tokens: Tokens) -> Iterator[Block]:
    nodes = batch.nodes
    chosen = nodes.leaves[~nodes.is_comment[nodes.leaves]]
    leaves, edges = nodes.units.take(chosen), mix(nodes.parents[chosen], nodes.kinds[chosen])
    yield block(Family.LEAVES, mix(edges, tokens.hasher(leaves.starts, leaves.ends)), leaves)
    # How a long name starts (get, test, should, is) is shared by projects that share no name.
    long = np.flatnonzero(leaves.ends - leaves.starts > _PREFIX)
    names = leaves.take(long)
    prefixes = tokens.hasher(names.starts, names.starts + _PREFIX)
    yield block(Family.LEAVES, mix(~edges[long], prefixes), names)


def line_features(batch: Batch, tokens: Tokens) -> Iterator[Block]:
    lines, firsts, shapes = batch.lines, batch.range_firsts, tokens.shapes
    first, last = tokens.line_firsts, np.maximum(tokens.line_lasts - 1, tokens.line_firsts)
    commented = tokens.zones[last] == Role.COMMENT
    in_pair = widened(commented, firsts)
    one, two, three = (
        unless_commented(Family.LINES, marks)
        for marks in (commented, in_pair, widened(in_pair, firsts))
    )
    outlines = mix(shapes[first], shapes[last])
    pairs = mix(previous(outlines, firsts), outlines)
    yield block(two, pairs, lines, width=2)
    yield block(three, mix(previous(pairs, firsts), outlines), lines, width=3)
    yield block(one, mix(outlines, np.minimum((lines.ends - lines.starts) // 8, 20)), lines)

    openings = tokens.hashes[first]
    yield block(two, mix(previous(~openings, firsts), openings), lines, width=2)
    yield block(one, tokens.hasher(tokens.units.starts[first], lines.ends), lines)
