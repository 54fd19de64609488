"""All that is said about the origin of one commit's code."""

from collections.abc import Mapping
from dataclasses import dataclass

from codeaudit.core.changes import Range
from codeaudit.core.results import Declaration


@dataclass(frozen=True, slots=True)
class Claim:
    """Some lines of a file, numbered as in the commit, are an agent's."""

    declaration: Declaration
    path: str
    ranges: tuple[Range, ...]


@dataclass(frozen=True, slots=True)
class Statement:
    declarations: tuple[Declaration, ...] = ()
    """These cover the whole commit."""
    weak_signals: tuple[Declaration, ...] = ()
    claims: tuple[Claim, ...] = ()
    problems: tuple[str, ...] = ()
    """Records that could not be read."""

    @property
    def all_declarations(self) -> list[Declaration]:
        return list(dict.fromkeys((*self.declarations, *(c.declaration for c in self.claims))))

    def covers(self, path: str, line: int) -> bool:
        """For a line that this commit wrote."""
        ranges = (span for claim in self.claims if claim.path == path for span in claim.ranges)
        return bool(self.declarations) or any(first <= line <= last for first, last in ranges)


Statements = Mapping[str | None, Statement]
"""By commit id; None stands for uncommitted work."""
