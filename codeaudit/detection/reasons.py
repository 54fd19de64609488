"""Why a group scored as it did, in sentences that can be passed on to its author."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import islice, product

from codeaudit.detection.contributions import Contributions, Line, Term
from codeaudit.detection.features.hashing import Family

_REASONS = 2
_QUOTE_LENGTH, _TRAIT_LENGTH = 300, 60
# A line with fewer words than this, such as `else:`, tells a reader nothing.
_MIN_WORDS = 3
_TERMS_TRIED = 25
# The odds of rarer features rest on a handful of examples, so no more than this is claimed.
_MAX_TIMES = 30
_MIN_TIMES, _STRIKING_TIMES = 2, 4
_WORD = re.compile(r"[^\W\d]\w*")
_PHRASE = re.compile(r"[A-Za-z]+(?:,? [A-Za-z]+)+")
_BRACKETS = (("(", ")"), ("[", "]"), ("{", "}"))
_NOTHING_RARE = (
    "this weighs most, but nothing here is rare by itself. The finding rests on many small traits, "
    "and on the code around it."
)
_PLACES = {Family.COMMENTS: "a comment", Family.STRINGS: "a string"}


def reasons(contributions: Contributions, group: int, text: Sequence[str]) -> tuple[str, ...]:
    """Quote the comments or lines that weigh most. `text` holds the lines of the file."""
    passages = sorted(_passages(contributions.lines(group), text), key=_weight, reverse=True)
    quoted = ((lines, _quote(lines, text)) for lines in passages)
    telling = (pair for pair in quoted if len(_WORD.findall(pair[1])) >= _MIN_WORDS)
    found: dict[str, str] = {}
    heaviest = ""
    for lines, quote in telling:
        heaviest = heaviest or f"{_place(lines)}, “{quote}”: {_NOTHING_RARE}"
        if len(found) == _REASONS or _weight(lines) <= 0:
            break
        if any(quote in reason for reason in found.values()):
            continue
        for trait, term in _traits(contributions.terms(lines), lines[0].is_comment):
            if trait not in found:
                found[trait] = f"{_place(lines)}, “{quote}”: {_how_rare(trait, term)}"
                break
    return tuple(found.values() or filter(None, [heaviest]))


def _weight(lines: list[Line]) -> float:
    return sum(line.weight for line in lines)


def _passages(lines: list[Line], text: Sequence[str]) -> Iterator[list[Line]]:
    """Each line of code by itself, and each comment whole, or by paragraphs if it is long."""
    comment: list[Line] = []
    for line in lines:
        if comment and not (line.is_comment and line.number == comment[-1].number + 1):
            yield from _shortened(comment, text)
            comment = []
        if line.is_comment:
            comment.append(line)
        else:
            yield [line]
    yield from _shortened(comment, text)


def _shortened(comment: list[Line], text: Sequence[str]) -> Iterator[list[Line]]:
    is_long = len(_joined(comment, text)) > _QUOTE_LENGTH
    part: list[Line] = []
    for line in comment:
        is_gap = is_long and not _WORD.search(text[line.number - 1])
        if part and (is_gap or len(_joined([*part, line], text)) > _QUOTE_LENGTH):
            yield part
            part = []
        if not is_gap:
            part.append(line)
    if part:
        yield part


def _joined(lines: list[Line], text: Sequence[str]) -> str:
    return " ".join(word for line in lines for word in text[line.number - 1].split())


def _quote(lines: list[Line], text: Sequence[str]) -> str:
    quote = _joined(lines, text)
    return quote if len(quote) <= _QUOTE_LENGTH else quote[: _QUOTE_LENGTH - 1] + "…"


def _traits(terms: Iterator[Term], is_comment: bool) -> Iterator[tuple[str, Term]]:
    """What is unusual about a passage: its wording if that is, and otherwise its form."""
    rare = [term for term in islice(terms, _TERMS_TRIED) if term.log_odds >= math.log(_MIN_TIMES)]
    rare = [term for term in rare if len(term.text) <= _TRAIT_LENGTH]
    rare.sort(key=lambda term: -term.weight * term.log_odds)
    striking = [term for term in rare if term.log_odds >= math.log(_STRIKING_TIMES)]
    describers = (_wording, _comment_form) if is_comment else (_wording, _code_form, _construct)
    for choice, describe in product((striking, rare), describers):
        yield from ((trait, term) for term in choice if (trait := describe(term)))


def _wording(term: Term) -> str | None:
    if place := _PLACES.get(term.family):
        if _PHRASE.fullmatch(term.text):
            return f"the phrase '{term.text}' in {place}"
        # Parsing folds every letter beyond ASCII into one, so only symbols can be named.
        symbols = {symbol for symbol in term.text if not symbol.isascii()}
        if len(symbols) == 1 and not (symbol := symbols.pop()).isalpha():
            return f"the {unicodedata.name(symbol, 'symbol').lower()} this way in {place}"
    elif term.family is Family.NAMES and len(words := re.findall("[A-Z]*[a-z]+", term.text)) == 2:
        return f"names that join the words '{' '.join(words).lower()}'"
    return None


def _comment_form(term: Term) -> str | None:
    is_form = term.family is Family.COMMENT_FORM
    return "comments laid out, punctuated and placed like this one" if is_form else None


def _code_form(term: Term) -> str | None:
    if term.family is Family.LINES:
        return "lines that start and end like this one, in such a place,"
    if not term.text.isascii():
        return None
    if term.family is Family.LEAVES and term.text.isidentifier():
        return f"names like '{term.text}', in the role that it has here,"
    is_whole = all(term.text.count(left) == term.text.count(right) for left, right in _BRACKETS)
    if term.family is Family.SHAPES and is_whole and len(_WORD.findall(term.text)) > 1:
        return f"code shaped like '{term.text}', whatever the names,"
    return None


def _construct(term: Term) -> str | None:
    """Each such feature joins the construct with its length, its surroundings or its neighbour."""
    is_syntax = term.family is Family.SYNTAX
    return f"this syntax ({term.construct}), at this length and place," if is_syntax else None


def _place(lines: list[Line]) -> str:
    first, last = lines[0].number, lines[-1].number
    return f"Lines {first}-{last}" if last > first else f"Line {first}"


def _how_rare(trait: str, term: Term) -> str:
    times = math.exp(term.log_odds)
    factor = f"over {_MAX_TIMES}" if times > _MAX_TIMES else f"about {math.floor(times)}"
    return f"people write {trait} {factor} times less often than AI agents do."
