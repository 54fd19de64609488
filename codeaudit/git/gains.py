"""What each ref of a push gains.

The whole history of the default branch is old. Of any other branch only the tip was judged, so
code that it added and removed again is still new. The default branch itself takes nothing on trust
from other branches.
"""

from collections.abc import Collection, Mapping, Sequence
from functools import cache

from msgspec import Struct

from codeaudit.git.repository import Repository, to_text
from codeaudit.git.revisions import Span, independent, parents_beyond, resolve_all

# Each branch that stands in for a fork point costs a diff.
_HOLDERS = 2


class Update(Struct, frozen=True):
    ref: str
    old: str | None
    new: str | None
    """A new ref has no old id, and a deleted ref no new one."""


class Held(Struct, frozen=True):
    """What the receiving side has already."""

    target: str | None
    default_refs: Collection[str]
    settled: Sequence[str]
    """All history up to these commits is old."""
    prefixes: Sequence[str]
    """The other refs that it has start with these."""


class Gain(Struct, frozen=True):
    ref: str
    span: Span
    commits: Sequence[str]
    whole: Span | None = None
    """Where the span has lines from commits outside it, this one includes those commits."""


def find_gains(repository: Repository, updates: Sequence[Update], held: Held) -> list[Gain]:
    """The ids of the updates are commits. A ref that gains nothing is left out."""
    heads = [update.new for update in updates if update.new]
    unsettled = parents_beyond(repository, heads, held.settled)
    if not unsettled:
        return []
    globs = (f"--glob={prefix}*" for prefix in held.prefixes)
    tips = {*to_text(repository.query("rev-list", "--no-walk", *globs, "--")).split()}
    tips |= {update.old for update in updates if update.old}
    unknown = parents_beyond(repository, heads, [*held.settled, *tips])

    @cache
    def holders(commit: str) -> list[str]:
        options = ("--format=%(objectname)", "--sort=committerdate", f"--count={_HOLDERS}")
        found = repository.text("for-each-ref", *options, f"--contains={commit}", *held.prefixes)
        return resolve_all(repository, found.split())

    gains = []
    for update in updates:
        if (head := update.new) not in unsettled or not head:
            continue
        old, description = [update.old] if update.old else [], f"the push to {update.ref}"
        is_default = update.ref in held.default_refs
        graph = parents_beyond(repository, [head], [*held.settled, *old]) if is_default else unknown
        commits, edge = _walk(graph, head)
        forks = independent(repository, edge)
        inside = [] if is_default else [c for c in forks if c in unsettled and c not in tips]
        if not commits and not inside:
            continue
        stand_ins = [tip for commit in inside for tip in holders(commit)]
        if inside:
            forks = independent(repository, _walk(unsettled, head, stops=tips)[1])
        # After a rebase, the old tip has the same code in other commits.
        stand_ins += [tip for tip in old if tip not in edge]
        bases = tuple(dict.fromkeys([*forks, *stand_ins]))
        whole = Span(tuple(forks), head, description, onto=held.target) if inside else None
        span = Span(bases, head, description, onto=held.target)
        gains.append(Gain(update.ref, span, commits, whole))
    return gains


def _walk(
    graph: Mapping[str, Sequence[str]], head: str, stops: Collection[str] = ()
) -> tuple[list[str], list[str]]:
    """Return the commits of the graph that lead to `head`, and the parents where they end."""
    commits: list[str] = []
    edge: list[str] = []
    pending, seen = [head], set()
    while pending:
        if (commit := pending.pop()) in seen:
            continue
        seen.add(commit)
        if commit in graph and commit not in stops:
            commits.append(commit)
            pending += reversed(graph[commit])
        else:
            edge.append(commit)
    return commits, edge
