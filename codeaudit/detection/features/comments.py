"""How comments are written: their letters, word stems, sentence patterns, and place in the code."""

from collections.abc import Iterator

import numpy as np

from codeaudit.detection.features.batch import Batch
from codeaudit.detection.features.hashing import Block, Family, Units, block, mix, previous
from codeaudit.detection.features.lexer import DIGIT, UNDERSCORE, WORD, Tokens
from codeaudit.languages.grammar import Role
from codeaudit.languages.parsing import Ints

_LETTERS = 5
_STEM = 5
# Words this short are mostly articles, prepositions and the like, which carry a sentence's pattern.
_SHORT_WORD = 3
# How plurals, participles, adverbs and many nouns end.
_ENDINGS = list(b"sdgyn")
# More tokens than this between two words part one phrase from the next.
_GAP = 5


def letter_features(batch: Batch, tokens: Tokens) -> Iterator[Block]:
    """A run of characters from just before each character of a token."""
    chosen = tokens.in_comments
    units = tokens.units.take(chosen)
    lengths = units.ends - units.starts
    owners = np.repeat(np.arange(len(chosen)), lengths)
    offsets = np.arange(len(owners)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    # A run stays on its line, so that it never depends on the group beside it in a batch.
    rows = np.searchsorted(tokens.line_lasts, chosen)
    first = tokens.units.starts[tokens.line_firsts[rows]][owners]
    last = tokens.units.ends[tokens.line_lasts[rows]][owners]
    starts = units.starts[owners] + offsets - 1
    inside = np.flatnonzero((starts >= first) & (starts + _LETTERS <= last))
    runs = Units(units.groups[owners[inside]], starts[inside], starts[inside] + _LETTERS)
    yield block(Family.COMMENT_LETTERS, tokens.hasher(runs.starts, runs.ends), runs)


def _phrase_firsts(places: Ints, groups: Ints, gap: int) -> Ints:
    return np.flatnonzero((np.diff(places, prepend=0) > gap) | (np.diff(groups, prepend=-1) > 0))


def stem_features(batch: Batch, tokens: Tokens) -> Iterator[Block]:
    """Words and pairs of words, whatever their case, ending, markup or line breaks."""
    chosen = np.flatnonzero(tokens.zones[tokens.word_tokens] == Role.COMMENT)
    words = tokens.words.take(chosen)
    firsts = _phrase_firsts(tokens.word_tokens[chosen], words.groups, _GAP)
    stems = tokens.hasher(words.starts, np.minimum(words.ends, words.starts + _STEM))
    before = previous(stems, firsts)
    yield block(Family.COMMENT_STEMS, stems, words)
    yield block(Family.COMMENT_STEMS, mix(before, stems), words, width=2)
    yield block(Family.COMMENT_STEMS, mix(~previous(before, firsts), stems), words, width=3)


def pattern_features(batch: Batch, tokens: Tokens) -> Iterator[Block]:
    """Runs of tokens with long words reduced to their ending, which leaves the topic out."""
    chosen = tokens.in_comments
    units, traits = tokens.units.take(chosen), tokens.traits[chosen]
    endings = batch.text[units.ends - 1]
    endings *= np.isin(endings, _ENDINGS) & (traits & (DIGIT | UNDERSCORE) == 0)
    is_long = (units.ends - units.starts > _SHORT_WORD) & (traits & WORD > 0)
    run = forms = np.where(is_long, mix(tokens.shapes[chosen], endings), tokens.hashes[chosen])
    firsts = _phrase_firsts(chosen, units.groups, 1)
    for width in (2, 3, 4):
        run = mix(previous(run, firsts), forms)
        if width > 2:
            yield block(Family.COMMENT_PATTERNS, run, units, width)


def placement_features(batch: Batch, tokens: Tokens) -> Iterator[Block]:
    """For each line with a comment: how it opens and ends, its length, and the lines around it."""
    words = tokens.in_comments[tokens.traits[tokens.in_comments] & WORD > 0]
    firsts, lasts = tokens.line_firsts, tokens.line_lasts
    rows, at, counts = np.unique(np.searchsorted(lasts, words), True, return_counts=True)
    lines, opening = batch.lines.take(rows), words[at]
    kinds = np.where(lasts == firsts, 2, 3).astype(np.uint32)
    kinds[rows] = 0
    # `previous` gives 1 at the edge of a range, which is none of the kinds above.
    range_lasts = len(kinds) - np.append(batch.range_firsts[1:], len(kinds))
    below, below_shapes = (
        previous(values[::-1], range_lasts)[::-1][rows] for values in (kinds, tokens.shapes[firsts])
    )
    stands_alone = tokens.zones[firsts[rows]] == Role.COMMENT
    setting = mix(
        mix(previous(kinds, batch.range_firsts)[rows], below), stands_alone.view(np.uint8)
    )
    form = mix(mix(tokens.shapes[opening], tokens.shapes[lasts[rows] - 1]), setting)
    lengths = np.minimum((lines.ends - lines.starts) // 4, 32)
    for hashes in (
        mix(form, np.minimum(counts, 16)),
        mix(tokens.hashes[opening], setting),
        mix(~tokens.hashes[opening], below_shapes),
        mix(mix(~tokens.shapes[firsts[rows]], setting), lengths),
    ):
        yield block(Family.COMMENT_PLACEMENT, hashes, lines)
