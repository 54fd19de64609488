"""A commit made with `--fixup` will become part of the one that it fixes, and is declared by it."""

import re

from msgspec.structs import replace

from codeaudit.git.repository import Repository
from codeaudit.git.revisions import find_commit, list_subjects
from codeaudit.provenance.commits import read_statements
from codeaudit.provenance.signatures import Signatures
from codeaudit.provenance.statement import Statement, Statements

_FIXUP = r"(?:(?:fixup|amend|squash)! )+(.*\S)"
_COMMITS_SEARCHED = 1_000


def is_fixup(subject: str) -> bool:
    return bool(re.match(_FIXUP, subject))


def with_fixups(
    repository: Repository, statements: Statements, signatures: Signatures
) -> Statements:
    named = {
        commit: match[1]
        for commit, statement in statements.items()
        if "! " in statement.message[:10] and not statement.declarations
        if (match := re.match(_FIXUP, statement.message))
    }
    head = find_commit(repository, "HEAD") if None in named else None
    if not (tips := list(filter(None, (*named, head)))):
        return statements
    history = list_subjects(repository, tips, len(statements) + _COMMITS_SEARCHED)
    fixed = {
        commit: found
        for commit, name in named.items()
        if (found := _find(name, history.get(commit, ("",))[0] if commit else head, history))
    }
    known: dict[str | None, Statement] = dict(statements)
    earlier = [commit for commit in fixed.values() if commit not in statements]
    known.update(read_statements(repository, earlier, signatures).items())
    return {
        commit: replace(own, declarations=known[fixed[commit]].declarations)
        if commit in fixed
        else own
        for commit, own in statements.items()
    }


def _find(name: str, commit: str | None, history: dict[str, tuple[str, str]]) -> str | None:
    """Go back to the nearest commit that has this subject, or an id that starts so."""
    for _ in range(_COMMITS_SEARCHED):
        if not commit or commit not in history:
            break
        parent, subject = history[commit]
        if subject == name or (len(name) >= 4 and commit.startswith(name)):
            return commit
        commit = parent
    return None
