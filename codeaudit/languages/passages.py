"""The text that a language model is shown of a group."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from codeaudit.core.changes import Range, to_lines
from codeaudit.languages.notebooks import FILLER

_CONTEXT_LINES = 30


@dataclass(frozen=True, slots=True)
class Passage:
    context: str
    """The lines above the group, which are read but never scored."""
    code: str

    @classmethod
    def of(cls, lines: Sequence[str], ranges: Sequence[Range]) -> "Passage":
        above = ranges[0][0] - 1
        return cls(
            _join(lines[max(0, above - _CONTEXT_LINES) : above]),
            _join(lines[number - 1] for number in to_lines(ranges)),
        )


def _join(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines if line != FILLER)
