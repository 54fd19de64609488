"""Find the lines that an edit only touched up: most of what they say was there before.

The removed and the added lines of a file are aligned token by token. Each removed token can excuse
only one added token, in its own order, so deleting unrelated text excuses nothing.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, compress, pairwise

import msgspec

from codeaudit.git.hunks import Hunk, diff_texts

# Only the directive and its rule names match. An explanation after them is ordinary text.
_RULES = r"(?:[:=(\[ ] ?[\w@/.:\"-]{1,80}(?:, ?[\w@/.:\"-]{1,80}){0,20}[)\]]?)?"
_LINT_COMMENT = (
    r"(?:#|//|/\*) ?(?:noqa|nosec|nolint\w{0,9}|nosonar|noinspection|pragma: no \w{1,9}"
    r"|@ts-[a-z-]{1,12}|@?[a-z]{1,12}(?:: ?|-)(?:ignore|disable|enable|suppress|noqa|skip|off|on)"
    rf"(?:-next|-line|:next|:this){{0,2}}|pragma warning \w{{1,9}})\b{_RULES}"
    rf"|@suppress\w{{0,8}}{_RULES}|#!?\[(?:allow|expect){_RULES}\]"
)
# It is atomic, as brackets could otherwise be paired in exponentially many ways.
_TYPE = r"(?>[\"'&?]?[\w.]{1,80}+(?:[\[<][\w .,|&?\"'()\[\]<>]{0,160}[\]>])?[\"'?]?)"
_ANNOTATION = rf"(?::|->) {_TYPE}(?: ?\| ?{_TYPE}){{0,8}}(?= {{0,4}}(?:[,)=;{{:#]|$))"
_MARKER = r"@(?:(?-i:[A-Z])\w{1,40}|override|final)\b(?![.(])|#\[\w{1,40}\]"
_NOTATION = f"(?im)(?=[#/@:-])(?:{_LINT_COMMENT}|{_ANNOTATION}|{_MARKER})"
_TOKEN = r"\w+|\S"
_PLACEHOLDER = r"\{[\w.\[\]()'\"]{1,80}(?:[!:][^{}\n]{1,12})?\}"

# Git's diff is slower than linear, so longer texts are aligned in pieces of this many tokens.
_PIECE = 30_000
# More words than this in a row are a sentence, and not names.
_MAX_NAMES_IN_A_ROW = 2
# Renaming leaves the keywords alone. Where fewer words than this survive, the text is another one.
_MIN_SURVIVING = 0.1
# A sweep writes the same few words again and again: this many, and this share of the vocabulary.
_SWEEP_WORDS, _SWEEP_SHARE = 8, 1 / 8
# A word that this many light edits write is part of a sweep.
_HABIT = 3
# A light edit drops no more words than it keeps, give or take this many.
_DROPPED_WORDS = 4
# A line without words that is longer than this does more than close brackets.
_CLOSING_TOKENS = 6

Rewrite = tuple[list[str], list[str]]
"""The lines that a change removed from one file, and those that it added."""


class _Tokens(msgspec.Struct, frozen=True):
    tokens: list[str]
    starts: list[int]
    """Where each line starts among the tokens, and where the last one ends."""


class _Alignment(msgspec.Struct, frozen=True):
    old: list[str]
    new: list[str]
    sources: list[int]
    """For each new token, the place of the old one that it repeats or replaces, or -1."""


class _Edit(msgspec.Struct, frozen=True):
    """What an edit did to one line."""

    written: list[str]
    is_light: bool
    """At least half of its words stood close together in the old text."""


def without_notation(text: str) -> str:
    """Remove what is addressed to tools: type annotations, lint comments and bare markers."""
    return re.sub(_NOTATION, "", text)


def touched_up(changes: Sequence[Sequence[Rewrite]]) -> list[list[list[bool]]]:
    """For each added line of each file of each change, whether it is a lightly edited old one."""
    sides = [(_tokenize(old), _tokenize(new)) for change in changes for old, new in change]
    aligned = zip(sides, _align([(old.tokens, new.tokens) for old, new in sides]), strict=True)
    verdicts = []
    for change in changes:
        files = [next(aligned) for _ in change]
        renames = _renames([alignment for _, alignment in files])
        edits = [
            _edits(added, new.starts, alignment, renames)
            for (_, added), ((_, new), alignment) in zip(change, files, strict=True)
        ]
        habits = _habits(edits)
        verdicts.append(
            [
                _judge(lines, alignment.new, habits)
                for lines, (_, alignment) in zip(edits, files, strict=True)
            ]
        )
    return verdicts


def _tokenize(lines: list[str]) -> _Tokens:
    if not lines:
        return _Tokens([], [0])
    text = without_notation("\n".join(lines)).replace("'", '"')
    rows = list(map(re.compile(_TOKEN).findall, text.split("\n")))
    return _Tokens(list(chain.from_iterable(rows)), list(accumulate(map(len, rows), initial=0)))


def _are_words(tokens: list[str]) -> list[bool]:
    return [len(token) > 1 or token.isalnum() for token in tokens]


def _words_in(rows: range, tokens: list[str]) -> list[int]:
    return list(compress(rows, _are_words(tokens[rows.start : rows.stop])))


def _align(pairs: list[tuple[list[str], list[str]]]) -> Iterator[_Alignment]:
    pieces = [_cut(len(old), len(new)) for old, new in pairs]
    texts = [
        ("\n".join([*old[before], ""]), "\n".join([*new[after], ""]))
        for (old, new), cuts in zip(pairs, pieces, strict=True)
        for before, after in cuts
    ]
    hunks = iter(diff_texts(texts))
    for (old, new), cuts in zip(pairs, pieces, strict=True):
        sources: list[int] = []
        for before, after in cuts:
            sources += _sources(old[before], new[after], next(hunks), before.start)
        yield _Alignment(old, new, sources)


def _cut(old_length: int, new_length: int) -> list[tuple[slice, slice]]:
    count = -(-max(old_length, new_length) // _PIECE)
    edges = [(old_length * n // count, new_length * n // count) for n in range(1, count + 1)]
    return [(slice(a[0], b[0]), slice(a[1], b[1])) for a, b in pairwise([(0, 0), *edges])]


def _sources(old: list[str], new: list[str], hunks: list[Hunk], offset: int) -> list[int]:
    sources: list[int] = []
    place = 0
    for hunk in hunks:
        sources += range(offset + place, offset + hunk.removed.start)
        sources += [-1] * len(hunk.added)
        place = hunk.removed.stop
        before = _words_in(hunk.removed, old) if hunk.added else []
        after = _words_in(hunk.added, new) if before else []
        if len(before) == len(after) <= _MAX_NAMES_IN_A_ROW:
            for source, at in zip(before, after, strict=True):
                sources[at] = offset + source
    return [*sources, *range(offset + place, offset + len(old))]


def _replacements(alignment: _Alignment) -> Iterator[tuple[str, str]]:
    old = alignment.old
    for token, source in zip(alignment.new, alignment.sources, strict=True):
        if source >= 0 and old[source] != token:
            yield old[source], token


def _renames(alignments: list[_Alignment]) -> set[tuple[str, str]]:
    """The old and new names that stand for each other throughout a change."""
    renames = set()
    in_files = [Counter(_replacements(alignment)) for alignment in alignments]
    in_change = Counter(chain.from_iterable(pairs.elements() for pairs in in_files))
    for alignment, pairs in zip(alignments, in_files, strict=True):
        olds = Counter(old for old, _ in pairs.elements())
        news = Counter(new for _, new in pairs.elements())
        steady = {(a, b) for (a, b), count in pairs.items() if 2 * count >= max(olds[a], news[b])}
        # A name that occurs once shows no pattern, unless the file had nothing else done to it.
        repeated = {pair for pair in steady if in_change[pair] > 1}
        others = alignment.sources.count(-1) + sum(pairs[pair] for pair in pairs.keys() - steady)
        only_renamed = repeated and others <= 0.02 * len(alignment.new)
        renames |= steady if only_renamed else repeated
    return renames


def _edits(
    lines: list[str], starts: list[int], alignment: _Alignment, renames: set[tuple[str, str]]
) -> list[_Edit]:
    old, new, sources = alignment.old, alignment.new, alignment.sources
    if not lines:
        return []
    old_words, is_word = set(old), _are_words(new)
    words_before = list(accumulate(_are_words(old), initial=0))
    places = list(compress(range(len(new)), is_word))
    surviving = sum(sources[at] >= 0 and old[sources[at]] == new[at] for at in places)
    if surviving < _MIN_SURVIVING * len(places) - 1:
        return [_Edit([], False)] * len(lines)

    edits = []
    for line, (start, stop) in zip(lines, pairwise(starts), strict=True):
        kept, written = [], []
        for at in compress(range(start, stop), is_word[start:stop]):
            token, source = new[at], sources[at]
            if source >= 0 and (old[source] == token or (old[source], token) in renames):
                kept.append(source)
            else:
                written.append(token)
        if written and "{" in line:
            # A moderniser moves the arguments of a format into its string.
            moved = re.findall(r"\w+", " ".join(re.findall(_PLACEHOLDER, line)))
            excused = old_words.intersection(moved)
            written = [word for word in written if word not in excused]
        if kept:
            dropped = words_before[kept[-1] + 1] - words_before[kept[0]] - len(kept)
            is_light = len(written) <= len(kept) and dropped <= len(kept) + _DROPPED_WORDS
        else:
            is_light = not written and stop - start <= _CLOSING_TOKENS
        edits.append(_Edit(written, is_light))
    return edits


def _habits(files: list[list[_Edit]]) -> set[str]:
    """The few words that the light edits of a change write again and again."""
    light = (edit for edits in files for edit in edits if edit.is_light)
    counts = Counter(word for edit in light for word in dict.fromkeys(edit.written))
    return {word for word, count in counts.most_common(_SWEEP_WORDS) if count >= _HABIT}


def _judge(edits: list[_Edit], tokens: list[str], habits: set[str]) -> list[bool]:
    """Where a file gains many different words, light edits add up to a rewrite."""
    vocabulary = {word for edit in edits for word in edit.written} - habits
    gains_little = len(vocabulary) <= _SWEEP_WORDS + _SWEEP_SHARE * len(set(tokens))
    return [edit.is_light and (gains_little or habits.issuperset(edit.written)) for edit in edits]
