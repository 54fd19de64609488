"""Lines by directory, month, agent and arrival, which the page adds up for any selection."""

from collections.abc import Iterator

from msgspec import Struct

from codeaudit.core.findings import Group, Status
from codeaudit.core.results import ChangeResult
from codeaudit.core.shares import Lines, count_lines
from codeaudit.plumbing.sequences import group_by
from codeaudit.report.wording import ARRIVALS, printable


class Tally(Struct, frozen=True, omit_defaults=True):
    """Some lines of the files that lie directly in one folder."""

    folder: str
    lines: Lines = Lines()
    month: str = ""
    agent: str = ""
    model: str = ""
    arrival: str = ""


def tallies(change: ChangeResult) -> Iterator[Tally]:
    for key, groups in group_by(change.groups, lambda group: _key(change, group)).items():
        folder, *others = map(printable, key)
        yield Tally(folder, count_lines(groups), *others)


def _key(change: ChangeResult, group: Group) -> tuple[str, str, str, str, str]:
    origin = group.origin
    month = origin.date[:7] if change.summary and origin else change.month
    agent, model = _agent(change, group) if group.status is Status.DECLARED else ("", "")
    way = origin.arrival if origin and group.status is not Status.CLEAR else None
    arrival = ARRIVALS[way] if way else ""
    return group.path.rpartition("/")[0], month, agent, model, arrival


def _agent(change: ChangeResult, group: Group) -> tuple[str, str]:
    """Where the lines' origin names no agent, what is declared of the whole may name just one."""
    if group.origin and group.origin.agent:
        return group.origin.agent, group.origin.model or ""
    declarations = [own for own in change.declarations if not (change.summary and own.commit)]
    agents = {own.agent for own in declarations}
    models = {own.model for own in declarations if own.model}
    if len(agents) != 1:
        return "one of several agents" if agents else "", ""
    return agents.pop(), models.pop() if len(models) == 1 else ""
