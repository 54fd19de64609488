"""One tokeniser for every language: runs of like characters, found with numpy."""

import string

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from codeaudit.detection.features.batch import Batch
from codeaudit.detection.features.hashing import Hashes, SubstringHasher, Units, mix
from codeaudit.languages.grammar import Role
from codeaudit.languages.parsing import Ints

LOWER, UPPER, DIGIT, UNDERSCORE, NON_ASCII = 1, 2, 4, 8, 16
WORD = LOWER | UPPER | DIGIT | UNDERSCORE
_SPACE, _ALONE = 0, 255


def _table(values: dict[bytes, int], default: int) -> bytes:
    table = bytearray([default] * 256)
    for characters, value in values.items():
        for character in characters:
            table[character] = value
    return bytes(table)


_LOWERS, _UPPERS = string.ascii_lowercase.encode(), string.ascii_uppercase.encode()
_DIGITS, _HIGH = string.digits.encode(), bytes(range(128, 256))
_TRAITS = _table(
    {_LOWERS: LOWER, _UPPERS: UPPER, _DIGITS: DIGIT, b"_": UNDERSCORE, _HIGH: NON_ASCII}, 0
)
_RUNS = _table(
    {
        bytes(range(33)).replace(b"\n", b""): _SPACE,
        _LOWERS + _UPPERS + _DIGITS + b"_": 1,
        b"=<>!&|+-*/:.#~^%?": 2,
        b'"': 3,
        b"'": 4,
        b"`": 5,
        _HIGH: 6,
    },
    _ALONE,
)
# Digits are folded because a year is no evidence; case is folded here and kept in the traits.
_FOLD = bytes.maketrans(_UPPERS + _DIGITS, _LOWERS + b"0" * 10)


class Tokens(Struct, frozen=True):
    """Every line ends with a newline token, so none is empty."""

    units: Units
    hashes: Hashes
    traits: NDArray[np.uint8]
    """The kinds of character in each token."""
    shapes: Hashes
    """As `hashes`, but with names and prose reduced to their style."""
    spaced: NDArray[np.bool_]
    """Whether white space comes just before it."""
    zones: NDArray[np.uint8]
    """`Role.CODE`, `Role.COMMENT` or `Role.STRING`."""
    in_comments: Ints
    """Indexes of the tokens whose zone is a comment."""
    line_firsts: Ints
    line_lasts: Ints
    range_firsts: Ints
    index_at: NDArray[np.int32]
    """For each offset, the first token that starts there or later."""
    words: Units
    """The words inside tokens, whatever their case style."""
    word_tokens: Ints
    """The token that each word lies in."""
    hasher: SubstringHasher


def tokenize(batch: Batch) -> Tokens:
    data = batch.text.tobytes()
    runs, byte_traits, folded = (
        np.frombuffer(data.translate(table), np.uint8) for table in (_RUNS, _TRAITS, _FOLD)
    )
    edges = np.ones(len(data) + 1, bool)
    edges[1:-1] = (runs[1:] != runs[:-1]) | (runs[1:] == _ALONE)
    solid = runs != _SPACE
    is_start = edges[:-1] & solid
    starts, ends = np.flatnonzero(is_start), np.flatnonzero(edges[1:] & solid) + 1
    index_at = np.zeros(len(data) + 1, np.int32)
    np.cumsum(is_start, dtype=np.int32, out=index_at[1:])

    line_firsts = index_at[batch.lines.starts].astype(np.intp)
    line_lasts = index_at[batch.lines.ends].astype(np.intp) - 1
    traits = np.bitwise_or.reduceat(byte_traits, starts)
    casing = (traits & (LOWER | UPPER)) | (byte_traits[starts] & UPPER) << 1
    hasher = SubstringHasher(folded)
    hashes, zones = mix(hasher(starts, ends), casing), _zones(batch, index_at, len(starts))
    # A word of code that is no named node is a keyword, and keeps its text.
    abstract = zones != Role.CODE
    abstract[index_at[batch.nodes.units.starts[batch.nodes.leaves] + 1] - 1] = True
    abstract &= traits & WORD > 0
    style = (traits & WORD) | (casing & 4) << 2 | zones << 5
    groups = np.repeat(batch.lines.groups, line_lasts - line_firsts + 1)
    word_starts, word_ends = _words(byte_traits)
    word_tokens = index_at[word_starts + 1].astype(np.intp) - 1
    return Tokens(
        units=Units(groups, starts, ends),
        hashes=hashes,
        traits=traits,
        shapes=np.where(abstract, style, hashes),
        spaced=~solid[starts - 1],
        zones=zones,
        in_comments=np.flatnonzero(zones == Role.COMMENT),
        line_firsts=line_firsts,
        line_lasts=line_lasts,
        range_firsts=line_firsts[batch.range_firsts],
        index_at=index_at,
        words=Units(groups[word_tokens], word_starts, word_ends),
        word_tokens=word_tokens,
        hasher=hasher,
    )


def _words(traits: NDArray[np.uint8]) -> tuple[Ints, Ints]:
    letter = traits & (LOWER | UPPER) > 0
    edges = np.ones(len(traits) + 1, bool)
    edges[1:-1] = (letter[1:] != letter[:-1]) | ((traits[1:] == UPPER) & (traits[:-1] == LOWER))
    return np.flatnonzero(edges[:-1] & letter), np.flatnonzero(edges[1:] & letter) + 1


def _zones(batch: Batch, index_at: NDArray[np.int32], count: int) -> NDArray[np.uint8]:
    zones = np.full(count, Role.CODE, np.uint8)
    for role, (starts, ends) in batch.prose.items():
        opened = np.bincount(index_at[starts], minlength=count + 1)
        opened -= np.bincount(index_at[ends], minlength=count + 1)
        zones[np.cumsum(opened[:-1]) > 0] = role
    return zones
