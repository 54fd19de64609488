"""All that is said about the origin of one commit's code."""

from collections.abc import Iterator, Mapping
from itertools import groupby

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
    date: str = ""

    @property
    def all_declarations(self) -> list[Declaration]:
        return list(dict.fromkeys((*self.declarations, *(c.declaration for c in self.claims))))

    def divide(
        self, path: str, first: int, last: int
    ) -> Iterator[tuple[Range, Declaration | None]]:
        """Cut lines that this commit wrote into runs, each with the declaration that covers it."""
        whole = next(iter(self.declarations), None)
        claims = [claim for claim in self.claims if claim.path == path]
        if not claims:
            yield (first, last), whole
            return
        covering: dict[int, Declaration] = {}
        for claim in claims:
            for start, end in claim.ranges:
                covering |= dict.fromkeys(
                    range(max(start, first), min(end, last) + 1), claim.declaration
                )
        for declaration, run in groupby(range(first, last + 1), lambda n: covering.get(n, whole)):
            lines = list(run)
            yield (lines[0], lines[-1]), declaration


Statements = Mapping[str | None, Statement]
"""The keys are commit ids, and None stands for uncommitted work."""


class Stretch(Struct, frozen=True, gc=False):
    """Lines in a row that one commit wrote. Lines count from 1."""

    first: int
    last: int
    commit: str | None
    """Uncommitted work has none."""
    path: str
    line: int
    """The commit wrote the first of them at this path and line."""
    is_routine: bool = False
    """They were inserted, but a scan of the commit would not count them as new code."""

    def divide(self, statement: Statement) -> Iterator[tuple[Range, Declaration | None]]:
        """Cut the stretch by what its commit declares."""
        shift = self.first - self.line
        for (first, last), declaration in statement.divide(self.path, self.line, self.last - shift):
            yield (first + shift, last + shift), declaration


class Work(Struct, frozen=True):
    """A span, and what its commits say. A push has one for each ref."""

    span: Span
    statements: Statements

    @property
    def reverts(self) -> bool:
        return any("This reverts commit " in own.message for own in self.statements.values())
