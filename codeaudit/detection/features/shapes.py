"""Runs of token shapes: punctuation, keywords and spacing, with names reduced to their style."""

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


def shape_features(batch: Batch, tokens: Tokens) -> Iterator[Block]:
    shapes = mix(tokens.shapes, tokens.spaced.view(np.uint8))
    run, commented = shapes, tokens.zones == Role.COMMENT
    for width in range(2, 6):
        run = mix(previous(run, tokens.range_firsts), shapes)
        commented = widened(commented, tokens.range_firsts)
        if width in (3, 5):
            yield block(unless_commented(Family.SHAPES, commented), run, tokens.units, width)
