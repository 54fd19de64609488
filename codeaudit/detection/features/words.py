"""Tokens and token pairs, with code, comments and strings in a family each."""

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


def word_features(batch: Batch, tokens: Tokens) -> Iterator[Block]:
    pairs = mix(previous(tokens.hashes, tokens.range_firsts), tokens.hashes)
    yield block(tokens.zones, tokens.hashes, tokens.units)
    is_comment = tokens.zones == Role.COMMENT
    just_after = widened(is_comment, tokens.range_firsts) & ~is_comment
    yield block(unless_commented(tokens.zones, just_after), pairs, tokens.units, width=2)

    # Phrasing tells more than any other family, so comments get triples too.
    prose = np.flatnonzero(is_comment)
    triples = mix(previous(pairs, tokens.range_firsts)[prose], tokens.hashes[prose])
    yield block(Family.COMMENTS, triples, tokens.units.take(prose), width=3)
