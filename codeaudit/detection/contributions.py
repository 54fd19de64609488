"""The terms of the joint regression, traced back to the text that they came from."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np
from msgspec import Struct

from codeaudit.detection.features.batch import GroupedFile, make_batch
from codeaudit.detection.features.extract import distinct_features, feature_blocks
from codeaudit.detection.features.hashing import FAMILY_SHIFT, Family
from codeaudit.detection.lexicon import FAMILIES, ROOT_STEP, UNUSED, Lexicon, Reals
from codeaudit.languages.grammar import Role, kind_names
from codeaudit.languages.parsing import Ints

_FAMILIES = list(Family)
_STEPS = np.arange(256) - UNUSED
# Training rounded the root of the log-odds away from zero, so this takes that step back.
_LOG_ODDS = (np.sign(_STEPS) * (np.maximum(abs(_STEPS) - 1, 0) * ROOT_STEP) ** 2).tolist()


class Term(Struct, frozen=True):
    """One feature, at one place where it occurs."""

    family: Family
    text: str
    """This is the text that it covers. A feature of the syntax tree has none, and nor has a run of
    letters, which may end inside a character."""
    construct: str
    """A feature of the syntax tree names its node and the node's parent."""
    line: int
    weight: float
    """The feature adds this to its group's logit, however often it occurs."""
    log_odds: float
    """In training, this is how much more often AI-written groups had it than human ones."""


class Line(Struct, frozen=True):
    place: int
    """This counts the lines of all groups, from 0."""
    number: int
    weight: float
    """A feature that occurs on several lines of a group splits its weight between them."""
    is_comment: bool


class Contributions:
    """What each feature, each family and each line adds to the logits of some groups."""

    def __init__(self, lexicon: Lexicon, files: Sequence[GroupedFile]) -> None:
        self._batch = batch = make_batch(files)
        families = lexicon.used_families
        self._blocks, layout = feature_blocks(batch, families)
        matches = lexicon.match(distinct_features(self._blocks, layout, families))
        weights = lexicon.terms(matches)
        self.family_totals: Reals = (
            np.bincount(matches.cells, weights, len(matches.totals)).astype(float)
        ).reshape(-1, FAMILIES)
        """Group by family; a row sums to the group's joint logit."""

        self._text = batch.text.tobytes()
        self._kind_names = kind_names({file.language for file, _ in files})
        self._block_starts = [0, *accumulate(len(block.keys) for block in self._blocks)]
        self._keys = np.concatenate([block.keys for block in self._blocks])
        groups = np.concatenate([block.units.groups for block in self._blocks])
        pairs, pair_of, repeats = np.unique(
            self._keys.astype(np.int64) << 24 | groups, return_inverse=True, return_counts=True
        )
        matched = lexicon.keys[matches.entries].astype(np.int64) << 24 | matches.cells // FAMILIES
        known = np.searchsorted(pairs, matched)
        self._weights, self._odds = np.zeros(len(pairs)), np.full(len(pairs), UNUSED)
        self._weights[known], self._odds[known] = weights, lexicon.odds[matches.entries]
        self._pair_of = pair_of

        self._numbers: list[int] = (batch.rows + 1).tolist()
        line_of_byte = np.repeat(np.arange(len(batch.rows)), batch.lines.ends - batch.lines.starts)
        self._lines = line_of_byte[np.concatenate([block.units.starts for block in self._blocks])]
        self._by_line = np.argsort(self._lines, kind="stable")
        self._line_starts = [0, *np.bincount(self._lines, None, len(batch.rows)).cumsum().tolist()]
        shares = (self._weights / repeats)[pair_of]
        self._line_weights = np.bincount(self._lines, shares, len(batch.rows)).tolist()
        self._comment_lines = set(self._whole_line_comments(line_of_byte))

    def lines(self, group: int) -> list[Line]:
        places = range(*np.searchsorted(self._batch.lines.groups, (group, group + 1)))
        return [
            Line(at, self._numbers[at], self._line_weights[at], at in self._comment_lines)
            for at in places
        ]

    def terms(self, lines: Sequence[Line], sign: int = 1) -> Iterator[Term]:
        """The terms on consecutive lines, those that push hardest up (or down) first."""
        found = self._by_line[
            self._line_starts[lines[0].place] : self._line_starts[lines[-1].place + 1]
        ]
        pairs, firsts = np.unique(self._pair_of[found], return_index=True)
        pushes = sign * self._weights[pairs]
        order = np.argsort(-pushes, kind="stable")[: np.count_nonzero(pushes > 0)]
        return map(self._term, found[firsts[order]].tolist())

    def _term(self, occurrence: int) -> Term:
        index = bisect_right(self._block_starts, occurrence) - 1
        block, position = self._blocks[index], occurrence - self._block_starts[index]
        family, text, construct = _FAMILIES[self._keys.item(occurrence) >> FAMILY_SHIFT], "", ""
        if (units := block.units) is (nodes := self._batch.nodes).units:
            kind, parent = nodes.kinds.item(position), nodes.parents.item(position)
            construct = f"{self._kind_names[kind]} in {self._kind_names[parent]}"
        elif family is not Family.COMMENT_LETTERS:
            first = max(position - block.width + 1, 0)
            while units.groups[first] != units.groups[position]:
                first += 1
            text = " ".join(self._text[units.starts[first] : units.ends[position]].decode().split())
        pair, line = self._pair_of[occurrence], self._numbers[self._lines[occurrence]]
        log_odds = _LOG_ODDS[self._odds[pair]]
        return Term(family, text, construct, line, self._weights.item(pair), log_odds)

    def _whole_line_comments(self, line_of_byte: Ints) -> Iterator[int]:
        starts, ends = self._batch.prose[Role.COMMENT]
        for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
            if start < end:
                first, last = int(line_of_byte[start]), int(line_of_byte[end - 1])
                follows_code = bool(self._text[self._batch.lines.starts[first] : start].strip())
                yield from range(first + follows_code, last + 1)
