from collections.abc import Iterable, Sequence

from codeaudit.core.changes import Range, to_lines
from codeaudit.core.findings import Passage
from codeaudit.languages.notebooks import FILLER

_CONTEXT_LINES = 30


def passage_of(lines: Sequence[str], ranges: Sequence[Range]) -> Passage:
    above = ranges[0][0] - 1
    context = lines[max(0, above - _CONTEXT_LINES) : above]
    return Passage(_join(context), _join(lines[number - 1] for number in to_lines(ranges)))


def _join(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines if line != FILLER)
