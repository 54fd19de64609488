"""Which lines are declared: a declaration covers only the lines of its own commit."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from codeaudit.core.changes import FileChange, to_lines
from codeaudit.diffs.sources import code_in
from codeaudit.git.blame import Origin, blame
from codeaudit.git.entries import list_entries
from codeaudit.git.hunks import kept_lines
from codeaudit.git.repository import Repository
from codeaudit.git.revisions import Span, commit_spans, resolve
from codeaudit.git.snapshot import Snapshot
from codeaudit.languages.notebooks import notebook_lines
from codeaudit.languages.registry import is_notebook
from codeaudit.plumbing.text import decode
from codeaudit.provenance.statement import Statements, Work

_SPACE = re.compile(r"[ \t]+")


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


def declared_lines(repository: Repository, work: Work, file: FileChange) -> set[int]:
    """Return those of a file's added lines that are declared."""
    span, statements = work.span, work.statements
    if len(statements) == 1:
        origins: dict[int, Origin] = {}
        (newest,) = statements
    else:
        origins, newest = _origins(repository, span, file), None
    declared = set()
    for line in to_lines(file.added):
        commit, path, number = origins.get(line) or (newest, file.path, line)
        if commit in statements and statements[commit].covers(path, number):
            declared.add(line)
    return declared


def _origins(repository: Repository, span: Span, file: FileChange) -> dict[int, Origin]:
    if span.commit:
        return _blame_code(repository, span.commit, file.path, span.bases)
    # Blaming the work tree itself would run the clean filters that its attributes name.
    head = resolve(repository, "HEAD")
    ((entries,),) = list_entries(repository, [replace(span, bases=(head,))])
    path = next((e.old.path for e in entries if e.old and e.path == file.path), file.path)
    committed = Snapshot(repository, head).read(path)
    if not committed:
        return {}
    origins = _blame_code(repository, head, path, span.bases)
    # Like blame, see past white space.
    before, after = (_SPACE.sub("", t) for t in (code_in(path, decode(committed[path])), file.text))
    return {
        now: origins[then] for now, then in kept_lines(before, after).items() if then in origins
    }


def _blame_code(
    repository: Repository, commit: str, path: str, bases: Sequence[str]
) -> dict[int, Origin]:
    """The keys are line numbers of the text that is scored."""
    origins = blame(repository, commit, path, bases)
    if not is_notebook(path):
        return origins
    try:
        lines = notebook_lines(decode(Snapshot(repository, commit).read(path)[path])) or []
    except ValueError:
        return {}
    return {line: origins[held] for line, (held, _) in enumerate(lines, 1) if held in origins}
