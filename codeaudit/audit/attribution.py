"""Divide the files of a tree into parts, each with one origin and one declaration."""

import re
from collections.abc import Mapping

from msgspec import Struct

from codeaudit.audit.trees import Tree
from codeaudit.config.setup import Setup
from codeaudit.core.changes import Range
from codeaudit.core.findings import Arrival, Origin
from codeaudit.core.results import Declaration
from codeaudit.git.history import Commit
from codeaudit.provenance.gather import gather
from codeaudit.provenance.origins import History
from codeaudit.provenance.statement import Statements, Stretch

_REVIEW = re.compile(r"(?im)^Reviewed-by: *\S")
# This is how GitHub, GitLab and Gitea squash a request, and how some projects name theirs.
_REQUEST = re.compile(
    r"\A.*\([#!]\d+\)[ \t]*$|^See merge request \S*!\d+|^(?i:PR-URL|Pull-Request|Reviewed-on): *\S",
    re.MULTILINE,
)


class Part(Struct, frozen=True, gc=False):
    origin: Origin
    ranges: list[Range]
    is_routine: bool
    """A scan of its commit would not count these lines as new code."""

    @property
    def is_judged(self) -> bool:
        return not (self.is_routine or self.origin.before_ai)


class Attribution(Struct, frozen=True):
    parts: Mapping[str, list[Part]] = {}
    statements: Statements = {}


def attribute(
    tree: Tree, history: History, files: Mapping[str, list[Stretch]], setup: Setup
) -> Attribution:
    assert tree.repository
    by_id = {commit.id: commit for commit in history.commits}
    statements = gather(tree.repository, list(reversed(by_id)), setup.signatures)
    origins: dict[tuple[str, Declaration | None], Origin] = {}

    def origin_of(commit: str, declaration: Declaration | None) -> Origin:
        if not (origin := origins.get((commit, declaration))):
            agent, model = (declaration.agent, declaration.model) if declaration else (None, None)
            origin = origins[commit, declaration] = Origin(
                commit,
                statements[commit].date,
                agent,
                model,
                before_ai=commit in history.old and not declaration,
                arrival=_arrival(by_id[commit], by_id, statements),
            )
        return origin

    parts = {}
    for path, stretches in files.items():
        ranges: dict[tuple[str, Declaration | None, bool], list[Range]] = {}
        for stretch in stretches:
            commit, statement = str(stretch.commit), statements[stretch.commit]
            for lines, declaration in stretch.divide(statement):
                is_routine = stretch.is_routine and not declaration
                ranges.setdefault((commit, declaration, is_routine), []).append(lines)
        parts[path] = [
            Part(origin_of(c, d), its, routine) for (c, d, routine), its in ranges.items()
        ]
    return Attribution(parts, statements)


def _arrival(commit: Commit, commits: Mapping[str, Commit], statements: Statements) -> Arrival:
    messages = statements[commit.id].message, statements[commit.landing].message
    if any(map(_REVIEW.search, messages)):
        return Arrival.REVIEWED
    is_merged = len(commits[commit.landing].parents) > 1 or _REQUEST.search(messages[0])
    return Arrival.MERGED if is_merged else Arrival.DIRECT
