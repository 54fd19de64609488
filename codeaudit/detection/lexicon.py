"""The linear layer: a weight for each hashed feature, summed into columns for the trees."""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from codeaudit.detection.features.extract import Features
from codeaudit.detection.features.hashing import FAMILY_SHIFT, Family, Hashes
from codeaudit.detection.features.layout import Floats
from codeaudit.languages.parsing import Ints
from codeaudit.plumbing.arrays import starts_run

Reals = NDArray[np.float64]

FAMILIES = len(Family)

UNUSED = 128
ROOT_STEP = 1 / 48
_ROOTS = (np.arange(256) - UNUSED) * ROOT_STEP
SCALES = np.abs(_ROOTS)
"""A feature is scaled by the square root of its absolute log-odds."""
_SQUARES = SCALES**2


def find_keys(vocabulary: Hashes, keys: Hashes) -> Ints:
    """Each key's index in the vocabulary, or -1. Both are ascending."""
    firsts = np.flatnonzero(starts_run(keys))
    distinct = keys[firsts]
    found = np.minimum(np.searchsorted(vocabulary, distinct), len(vocabulary) - 1)
    found[vocabulary[found] != distinct] = -1
    return np.repeat(found, np.diff(firsts, append=len(keys)))


def family_edges(keys: Hashes) -> Ints:
    """Where each family starts among ascending keys, and where the last one ends."""
    return np.searchsorted(keys, np.arange(FAMILIES + 1, dtype=np.uint32) << FAMILY_SHIFT)


class Matches(Struct, frozen=True):
    """For each distinct feature of each group: its entry in the lexicon, and its cell.

    A cell is one family of one group. `totals` also counts the features that have no entry.
    """

    entries: Ints
    cells: Ints
    totals: Ints


class Lexicon(Struct, frozen=True):
    """A format 1 model holds no field that has a default, so the defaults must never change."""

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
    families: int = 9
    """How many of `Family` it uses. Later ones were added after it was trained."""
    bins: int = 8
    bin_width: float = 0.6
    length_floor: float = 10.0
    """Added to a family's squared length, so that two known features do not weigh as fifty."""
    length_power: float = 0.5
    """Below a half, a group with more features has more to say."""

    def __post_init__(self) -> None:
        parts = (self.keys, self.odds, self.joint, self.bare, self.alone)
        if {part.shape for part in parts} != {(len(self.keys),)}:
            raise ValueError("its lexicon has the wrong shape")
        if self.families > FAMILIES:
            raise ValueError("it uses features that this release lacks, so upgrade codeaudit")

    @property
    def used_families(self) -> list[Family]:
        """Any other family has no key here, so its columns are zero, extracted or not."""
        sizes = np.diff(family_edges(self.keys))
        return [family for family in Family if sizes[family]]

    def match(self, features: Features) -> Matches:
        entries = find_keys(self.keys, features.keys)
        cells = features.groups * FAMILIES + (features.keys >> FAMILY_SHIFT)
        known = np.flatnonzero(entries >= 0)
        totals = np.bincount(cells, minlength=len(features.layout) * FAMILIES)
        return Matches(entries[known], cells[known], totals)

    def columns(self, matches: Matches) -> Floats:
        """One row a group: its logits, then each family's part, known share and bins.

        The logits are those over all families, without comments, and for each family.
        """
        size, cells, odds = len(matches.totals), matches.cells, self.odds[matches.entries]

        def by_family(values: Reals) -> Reals:
            return values.reshape(size // FAMILIES, FAMILIES, -1)[:, : self.families]

        units = self._units(odds, matches)
        joint, bare, alone = (
            by_family(np.bincount(cells, weights[matches.entries], size) * units)[:, :, 0]
            for weights in (self.joint, self.bare, self.alone)
        )
        bin_of = np.clip(_ROOTS * SCALES // self.bin_width + self.bins // 2, 0, self.bins - 1)
        bin_of[UNUSED], slots = self.bins, self.bins + 1
        counts = np.bincount(cells * slots + bin_of.astype(np.intp).take(odds), None, size * slots)
        bins = by_family(counts.reshape(-1, slots)[:, :-1] / (matches.totals[:, None] + 1))
        columns = [joint.sum(axis=1), bare.sum(axis=1), alone, joint, bins.sum(axis=2)]
        return np.column_stack([*columns, bins.reshape(len(bins), -1)]).astype(np.float32)

    def terms(self, matches: Matches) -> Reals:
        """What each match adds to its group's joint logit."""
        units = self._units(self.odds[matches.entries], matches)
        terms: Reals = self.joint[matches.entries] * units[matches.cells]
        return terms

    def _units(self, odds: NDArray[np.uint8], matches: Matches) -> Reals:
        """What one step of a weight is worth in each cell, given each match's odds."""
        squares = np.bincount(matches.cells, _SQUARES.take(odds), len(matches.totals))
        units: Reals = self.step / (squares + self.length_floor) ** self.length_power
        return units
