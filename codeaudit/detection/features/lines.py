"""The rhythm of lines: how each starts and ends, how long it is, and what comes before it."""

from collections.abc import Iterator

import numpy as np

from codeaudit.detection.features.batch import Batch
from codeaudit.detection.features.hashing import (
    Block,
    Family,
    block,
    mix,
    previous,
    unless_commented,
    widened,
)
from codeaudit.detection.features.lexer import Tokens
from codeaudit.languages.grammar import Role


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
