"""Stable 32-bit hashes, computed for whole arrays at once."""

from enum import IntEnum

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from codeaudit.languages.parsing import Ints

Hashes = NDArray[np.uint32]

FAMILY_SHIFT = 28
_BASE = 0x01000193
_GOLDEN = np.uint32(0x9E3779B1)


class Family(IntEnum):
    """A feature's family is the top four bits of its key. The first three match `Role`.

    Families are only ever added, and a model ignores those that came after it.
    """

    CODE = 0
    COMMENTS = 1
    STRINGS = 2
    NAMES = 3
    SHAPES = 4
    SYNTAX = 5
    LEAVES = 6
    LINES = 7
    COMMENT_FORM = 8
    """Any other feature that touches a comment, so that the rest describe the code alone."""
    COMMENT_LETTERS = 9
    COMMENT_STEMS = 10
    COMMENT_PATTERNS = 11
    COMMENT_PLACEMENT = 12


def mix(left: Hashes, right: NDArray[np.integer] | int) -> Hashes:
    """Hash an ordered pair."""
    mixed = left >> np.uint32(15)
    mixed ^= left
    mixed *= _GOLDEN
    np.add(mixed, right, out=mixed, casting="unsafe")
    return mixed


def previous(hashes: Hashes, firsts: Ints) -> Hashes:
    """Each element's predecessor; a constant at `firsts`, so that nothing crosses a boundary."""
    shifted = np.empty_like(hashes)
    shifted[1:] = hashes[:-1]
    shifted[firsts] = 1
    return shifted


class SubstringHasher:
    """Polynomial prefix sums: after one pass, any substring's hash takes one subtraction."""

    def __init__(self, data: NDArray[np.uint8]) -> None:
        self._prefix = np.zeros(len(data) + 1, np.uint32)
        np.cumsum(data * _powers(_BASE, len(data)), dtype=np.uint32, out=self._prefix[1:])
        self._inverse = _powers(pow(_BASE, -1, 2**32), len(data) + 1)

    def __call__(self, starts: Ints, ends: Ints) -> Hashes:
        return (self._prefix[ends] - self._prefix[starts]) * self._inverse[starts]


def _powers(base: int, count: int) -> Hashes:
    """base**1, base**2, ..., as an outer product, which vectorises where cumprod does not."""
    low = np.cumprod(np.full(1024, base, np.uint32), dtype=np.uint32)
    steps = np.full(count // 1024 + 1, low[-1], np.uint32)
    steps[0] = 1
    return np.outer(np.cumprod(steps, dtype=np.uint32), low).ravel()[:count]


class Units(Struct, frozen=True):
    """Tokens, nodes or lines: where each lies in the batch's text, and in which group."""

    groups: Ints
    starts: Ints
    ends: Ints

    def take(self, chosen: Ints) -> "Units":
        return Units(self.groups[chosen], self.starts[chosen], self.ends[chosen])


class Block(Struct, frozen=True):
    """One feature for each unit, covering that unit and the `width - 1` before it."""

    keys: Hashes
    units: Units
    width: int = 1


def unless_commented(
    family: Family | NDArray[np.uint8], commented: NDArray[np.bool_]
) -> NDArray[np.uint8]:
    return np.where(commented, np.uint8(Family.COMMENT_FORM), np.asarray(family, np.uint8))


def widened(marks: NDArray[np.bool_], firsts: Ints) -> NDArray[np.bool_]:
    """Marks each element that is marked itself or follows a marked one."""
    follows = np.roll(marks, 1)
    follows[firsts] = False
    return marks | follows


def block(
    family: Family | NDArray[np.uint8], hashes: Hashes, units: Units, width: int = 1
) -> Block:
    keys = mix(hashes, width)
    keys *= _GOLDEN
    keys >>= 32 - FAMILY_SHIFT
    keys |= np.asarray(family, np.uint32) << FAMILY_SHIFT
    return Block(keys, units, width)
