"""The linear layer: a weight for each hashed feature, summed into columns for the trees."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from codeaudit.detection.features.extract import Features
from codeaudit.detection.features.hashing import FAMILY_SHIFT, Family, Hashes
from codeaudit.detection.features.layout import Floats
from codeaudit.languages.parsing import Ints

Reals = NDArray[np.float64]

FAMILIES = len(Family)
LOGITS = 2 + FAMILIES
"""A group's logits: over all families, without comments, and for each family."""

UNUSED = 128
ROOT_STEP = 1 / 48
_ROOTS = (np.arange(256) - UNUSED) * ROOT_STEP
SCALES = np.abs(_ROOTS)
"""A feature is scaled by the square root of its absolute log-odds."""
_SQUARES = SCALES**2

BINS = 8
_BIN_WIDTH = 0.6
_BIN_OF = np.clip(_ROOTS * SCALES // _BIN_WIDTH + BINS // 2, 0, BINS - 1).astype(np.intp)
_BIN_OF[UNUSED] = BINS
# Added to a family's squared length, so that two known features do not weigh as much as fifty.
_LENGTH_FLOOR = 10.0


def find_keys(vocabulary: Hashes, keys: Hashes) -> Ints:
    """Each key's index in the vocabulary, or -1. Both are ascending."""
    firsts = np.flatnonzero(np.concatenate(([True], keys[1:] != keys[:-1])))
    distinct = keys[firsts]
    found = np.minimum(np.searchsorted(vocabulary, distinct), len(vocabulary) - 1)
    found[vocabulary[found] != distinct] = -1
    return np.repeat(found, np.diff(firsts, append=len(keys)))


@dataclass(frozen=True, slots=True)
class Matches:
    """For each distinct feature of each group: its entry in the lexicon, and its cell.

    A cell is one family of one group. `totals` also counts the features that have no entry.
    """

    entries: Ints
    cells: Ints
    totals: Ints


@dataclass(frozen=True, slots=True)
class Lexicon:
    keys: Hashes
    """Ascending."""
    odds: NDArray[np.uint8]
    """Each feature's log-odds, as an index into `SCALES`; `UNUSED` for one that is not used."""
    joint: NDArray[np.int16]
    """Its weight in the regression over all families."""
    bare: NDArray[np.int16]
    """Its weight in the regression without comments, which an author can simply delete."""
    alone: NDArray[np.int16]
    """Its weight in its own family's regression."""
    step: Reals
    """What one unit of a weight is worth. Weights include the feature's scale."""

    def __post_init__(self) -> None:
        parts = (self.keys, self.odds, self.joint, self.bare, self.alone)
        if {part.shape for part in parts} != {(len(self.keys),)}:
            raise ValueError("its lexicon has the wrong shape")

    def match(self, features: Features) -> Matches:
        entries = find_keys(self.keys, features.keys)
        cells = features.groups * FAMILIES + (features.keys >> FAMILY_SHIFT)
        known = np.flatnonzero(entries >= 0)
        totals = np.bincount(cells, minlength=len(features.layout) * FAMILIES)
        return Matches(entries[known], cells[known], totals)

    def columns(self, matches: Matches) -> Floats:
        """One row a group: `LOGITS` logits, then each family's part, known share and bins."""
        size, cells, odds = len(matches.totals), matches.cells, self.odds[matches.entries]
        units = self.step / lengths(odds, matches)
        joint, bare, alone = (
            (np.bincount(cells, weights[matches.entries], size) * units).reshape(-1, FAMILIES)
            for weights in (self.joint, self.bare, self.alone)
        )
        counts = np.bincount(cells * (BINS + 1) + _BIN_OF.take(odds), None, size * (BINS + 1))
        bins = counts.reshape(-1, BINS + 1)[:, :BINS] / (matches.totals[:, None] + 1)
        rest = (part.reshape(len(joint), -1) for part in (bins.sum(axis=1), bins))
        columns = [joint.sum(axis=1), bare.sum(axis=1), alone, joint, *rest]
        return np.column_stack(columns).astype(np.float32)

    def terms(self, matches: Matches) -> Reals:
        """What each match adds to its group's joint logit."""
        units = self.step / lengths(self.odds[matches.entries], matches)
        terms: Reals = self.joint[matches.entries] * units[matches.cells]
        return terms


def lengths(odds: NDArray[np.uint8], matches: Matches) -> Reals:
    """What each cell's features are divided by, given each match's odds."""
    squares = np.bincount(matches.cells, _SQUARES.take(odds), len(matches.totals))
    roots: Reals = np.sqrt(squares + _LENGTH_FLOOR)
    return roots
