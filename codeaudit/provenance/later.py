"""Declarations that a later commit makes about earlier ones, as `codeaudit declare` writes them.

Each line names a commit by its id, and by a key that a clean rebase or cherry-pick leaves alone.
"""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from codeaudit.core.results import Form
from codeaudit.git.patches import author_times, patch_ids
from codeaudit.git.repository import Repository
from codeaudit.plumbing.sequences import unique
from codeaudit.provenance.statement import Statement

_KEY = "Declares-commit"
_LINE = rf"(?m)^{_KEY}: ([0-9a-f]{{40,64}})(?: (\d+)-([0-9a-f]{{16}}))?[ \t]*$"


def naming_lines(repository: Repository, commits: Sequence[str]) -> list[str]:
    times, patches = author_times(repository, commits), patch_ids(repository, commits)
    keys = {commit: f" {times[commit]}-{patch[:16]}" for commit, patch in patches.items()}
    return [f"{_KEY}: {commit}{keys.get(commit, '')}" for commit in commits]


def names_commits(statement: Statement) -> bool:
    return f"\n{_KEY}: " in statement.message


def with_later_declarations(
    repository: Repository, statements: dict[str, Statement]
) -> dict[str, Statement]:
    named = [
        (commit, time, patch, statement)
        for statement in filter(names_commits, statements.values())
        for commit, time, patch in re.findall(_LINE, statement.message)
    ]
    if not named:
        return statements
    lost = {time for commit, time, _, _ in named if time and commit not in statements}
    rebased = _commits_by_key(repository, list(statements), lost) if lost else {}
    result = dict(statements)
    for old, time, patch, statement in named:
        for commit in [old] if old in statements else rebased.get((time, patch), []):
            # Who made the later commit says nothing about the earlier one.
            trailers = (found for found in statement.declarations if found.form is Form.TRAILER)
            added = (replace(found, commit=commit) for found in trailers)
            declarations = tuple(unique((*result[commit].declarations, *added)))
            result[commit] = replace(result[commit], declarations=declarations)
    return result


def _commits_by_key(
    repository: Repository, commits: Sequence[str], wanted_times: set[str]
) -> dict[tuple[str, str], list[str]]:
    times = author_times(repository, commits)
    candidates = [commit for commit in commits if times[commit] in wanted_times]
    found: dict[tuple[str, str], list[str]] = {}
    for commit, patch in patch_ids(repository, candidates).items():
        found.setdefault((times[commit], patch[:16]), []).append(commit)
    return found
