"""Which commit of a change wrote each line. A declaration covers only the lines of its own."""

from collections.abc import Sequence
from typing import NamedTuple

from codeaudit.core.changes import FileChange, Range
from codeaudit.core.findings import Origin
from codeaudit.git.entries import list_entries
from codeaudit.git.repository import Repository
from codeaudit.git.revisions import commit_spans
from codeaudit.provenance.statement import Statements, Stretch, Work


class Written(NamedTuple):
    lines: Range
    origin: Origin | None
    """Uncommitted work has none."""
    is_declared: bool


def declared_paths(
    repository: Repository, statements: Statements, touched: Sequence[str]
) -> set[str]:
    """Return the files that a declaration names, or that a declaring commit changed."""
    paths = {claim.path for statement in statements.values() for claim in statement.claims}
    declaring = [commit for commit, statement in statements.items() if statement.declarations]
    if len(declaring) == len(statements):
        return paths.union(touched) if declaring else paths
    spans = commit_spans(repository, list(filter(None, declaring)))
    for sides in list_entries(repository, spans):
        paths |= set.intersection(*({entry.path for entry in side} for side in sides))
    return paths


def trace_files(
    repository: Repository, work: Work, files: Sequence[FileChange]
) -> dict[str, list[Written]]:
    """Lines that are older than the work are left out."""
    if len(work.statements) > 1 and files:
        # The tracer needs numpy, which a hook on one commit may not.
        from codeaudit.provenance.origins import trace_change

        stretches = trace_change(repository, work, files)
    else:
        stretches = {
            file.path: [Stretch(a, b, commit, file.path, a) for a, b in file.added]
            for file in files
            for commit in work.statements
        }
    found: dict[str, list[Written]] = {}
    for path, its in stretches.items():
        for stretch in its:
            if statement := work.statements.get(commit := stretch.commit):
                for lines, declaration in stretch.divide(statement):
                    names = (declaration.agent, declaration.model) if declaration else (None, None)
                    origin = Origin(commit, statement.date, *names) if commit else None
                    found.setdefault(path, []).append(Written(lines, origin, bool(declaration)))
    return found
