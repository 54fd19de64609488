"""Why a group scored as it did: the joint regression's own terms, traced back to the text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from codeaudit.detection.features.batch import GroupedFile, make_batch
from codeaudit.detection.features.extract import distinct_features, feature_blocks
from codeaudit.detection.features.hashing import Block, Family
from codeaudit.detection.lexicon import FAMILIES, Lexicon, Reals
from codeaudit.languages.grammar import kind_names
from codeaudit.languages.parsing import Ints

FAMILY_NAMES = {
    Family.CODE: "code",
    Family.COMMENTS: "comment wording",
    Family.STRINGS: "string wording",
    Family.NAMES: "naming",
    Family.SHAPES: "punctuation and spacing",
    Family.SYNTAX: "constructs",
    Family.LEAVES: "use of names",
    Family.LINES: "line patterns",
    Family.COMMENT_FORM: "comment style",
}
_REASONS = 3
_QUOTE_LENGTH = 36
# Bare punctuation, or letters that parsing folded to "é", would tell a reader nothing.
_TELLING = re.compile(r"[A-Za-z]{2}|[^\x00-\x7f]")


@dataclass(frozen=True, slots=True)
class Term:
    family: Family
    words: str
    """A quotation from the scanned text, or the name of a construct."""
    line: int
    weight: float
    """What it adds to its group's logit."""


class Contributions:
    """The known features of some groups, each placed where it first occurs in its group."""

    def __init__(self, lexicon: Lexicon, files: Sequence[GroupedFile]) -> None:
        self._batch = batch = make_batch(files)
        blocks, layout = feature_blocks(batch)
        features = distinct_features(blocks, layout)
        matches = lexicon.match(features)
        weights = lexicon.terms(matches)
        self.family_totals: Reals = (
            np.bincount(matches.cells, weights, len(matches.totals)).astype(float)
        ).reshape(-1, FAMILIES)
        """Group by family; a row sums to the group's joint logit."""

        self._blocks, self._cells, self._weights = blocks, matches.cells, weights
        self._keys = lexicon.keys[matches.entries]
        self._text = batch.text.tobytes()
        self._kind_names = kind_names({file.language for file, _ in files})
        self._by_cell = np.argsort(
            matches.cells.astype(np.min_scalar_type(len(matches.totals))), kind="stable"
        )
        self._cell_starts = np.cumsum(
            [0, *np.bincount(matches.cells, minlength=len(matches.totals))]
        )
        everything = np.arange(batch.size + 1)
        self._bounds = [
            np.searchsorted(block.units.groups, everything).tolist() for block in blocks
        ]

    def terms(self, group: int, family: Family, sign: int = 1) -> Iterator[Term]:
        """The terms that can be put in words, those that push hardest up (or down) first."""
        cell = group * FAMILIES + family
        found = self._by_cell[self._cell_starts[cell] : self._cell_starts[cell + 1]]
        for index in found[np.argsort(-sign * self._weights[found], kind="stable")]:
            if (weight := float(self._weights[index])) * sign <= 0:
                return
            block, position = self._first_occurrence(group, self._keys[index])
            if words := self._words(block, position):
                row = self._batch.rows[self._line_at(block.units.starts[position])]
                yield Term(family, words, int(row) + 1, weight)

    def reasons(self, group: int) -> list[str]:
        """The families that raised the score most, each with its strongest term."""
        totals, quoted = self.family_totals[group], ""
        reasons: list[str] = []
        for family in map(Family, np.argsort(-totals, kind="stable")):
            if totals[family] <= 0 or len(reasons) == _REASONS:
                break
            fresh = (t for t in self.terms(group, family) if t.words.strip("“”") not in quoted)
            if term := next(fresh, None):
                quoted += term.words
                reasons.append(f"{FAMILY_NAMES[family]} like {term.words}")
        return reasons

    def line_totals(self) -> dict[int, float]:
        """For the groups of one file: each line's share, with repeats splitting their weight."""
        keys = np.concatenate([block.keys for block in self._blocks]).astype(np.uint64)
        groups = np.concatenate([block.units.groups for block in self._blocks]).astype(np.uint64)
        lines = self._line_at(np.concatenate([block.units.starts for block in self._blocks]))
        pairs, pair_of, repeats = np.unique(
            keys << 32 | groups, return_inverse=True, return_counts=True
        )
        known = self._keys.astype(np.uint64) << 32 | (self._cells // FAMILIES).astype(np.uint64)
        weights = np.zeros(len(pairs))
        weights[np.searchsorted(pairs, known)] = self._weights
        totals = np.bincount(lines, (weights / repeats)[pair_of], len(self._batch.rows))
        return dict(zip((self._batch.rows + 1).tolist(), totals.tolist(), strict=True))

    def _first_occurrence(self, group: int, key: np.uint32) -> tuple[Block, int]:
        for block, bounds in zip(self._blocks, self._bounds, strict=True):
            keys = block.keys[bounds[group] : bounds[group + 1]]
            if len(keys) and keys[at := int((keys == key).argmax())] == key:
                return block, bounds[group] + at
        raise AssertionError("every matched feature comes from a block")

    def _line_at(self, offsets: Ints) -> Ints:
        return np.searchsorted(self._batch.lines.starts, offsets, "right") - 1

    def _words(self, block: Block, position: int) -> str | None:
        if block.units is (nodes := self._batch.nodes).units:
            kind, parent = (
                self._kind_names[int(k[position])] for k in (nodes.kinds, nodes.parents)
            )
            return f"{kind} in {parent}"
        units, first = block.units, max(position - block.width + 1, 0)
        while units.groups[first] != units.groups[position]:
            first += 1
        text = " ".join(self._text[units.starts[first] : units.ends[position]].decode().split())
        if "é" in text or not _TELLING.search(text):
            return None
        return f"“{text if len(text) <= _QUOTE_LENGTH else text[: _QUOTE_LENGTH - 1] + '…'}”"
