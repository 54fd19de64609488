"""All that is said about the origin of one commit's code."""

from collections.abc import Mapping

from msgspec import Struct

from codeaudit.core.changes import Range
from codeaudit.core.results import Declaration
from codeaudit.git.revisions import Span


class Claim(Struct, frozen=True):
    """Some lines of a file, numbered as in the commit, are an agent's."""

    declaration: Declaration
    path: str
    ranges: tuple[Range, ...]


class Statement(Struct, frozen=True):
    declarations: tuple[Declaration, ...] = ()
    """These cover the whole commit."""
    weak_signals: tuple[Declaration, ...] = ()
    claims: tuple[Claim, ...] = ()
    problems: tuple[str, ...] = ()
    """These name the records that could not be read."""
    message: str = ""

    @property
    def all_declarations(self) -> list[Declaration]:
        return list(dict.fromkeys((*self.declarations, *(c.declaration for c in self.claims))))

    def covers(self, path: str, line: int) -> bool:
        """The line must be one that this commit wrote."""
        ranges = (span for claim in self.claims if claim.path == path for span in claim.ranges)
        return bool(self.declarations) or any(first <= line <= last for first, last in ranges)


Statements = Mapping[str | None, Statement]
"""The keys are commit ids, and None stands for uncommitted work."""


class Work(Struct, frozen=True):
    """A span, and what its commits say. A push has one for each branch that it brings."""

    span: Span
    statements: Statements
