"""The words inside identifiers, whatever their case style."""

from collections.abc import Iterator

import numpy as np

from codeaudit.detection.features.batch import Batch
from codeaudit.detection.features.hashing import Block, Family, Units, block, mix
from codeaudit.detection.features.lexer import LOWER, UPPER, Tokens
from codeaudit.languages.grammar import Role


def name_features(batch: Batch, tokens: Tokens) -> Iterator[Block]:
    traits = tokens.byte_traits
    letter = traits & (LOWER | UPPER) > 0
    edges = np.ones(len(traits) + 1, bool)
    edges[1:-1] = (letter[1:] != letter[:-1]) | ((traits[1:] == UPPER) & (traits[:-1] == LOWER))
    starts, ends = np.flatnonzero(edges[:-1] & letter), np.flatnonzero(edges[1:] & letter) + 1
    owners = tokens.index_at[starts + 1] - 1
    in_code = np.flatnonzero(tokens.zones[owners] == Role.CODE)
    starts, ends, owners = starts[in_code], ends[in_code], owners[in_code]
    groups, words = tokens.units.groups[owners], tokens.hasher(starts, ends)
    yield block(Family.NAMES, words, Units(groups, starts, ends))

    second = np.flatnonzero(owners[1:] == owners[:-1]) + 1
    pairs = mix(words[second - 1], words[second])
    yield block(Family.NAMES, pairs, Units(groups[second], starts[second - 1], ends[second]))
