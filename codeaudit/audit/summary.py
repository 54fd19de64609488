"""Count the lines of a judged tree by file, month, arrival and agent."""

from collections import Counter
from collections.abc import Sequence

from codeaudit.audit.estimate import LineRates, estimate_share, line_rates
from codeaudit.audit.owners import OWNERS_FILES, CodeOwners
from codeaudit.audit.records import Record
from codeaudit.audit.trees import Tree
from codeaudit.core.findings import Group, Status
from codeaudit.core.results import ChangeResult
from codeaudit.core.shares import AgentShare, FileShare, Summary, count_lines, total, total_by
from codeaudit.detection.header import Thresholds
from codeaudit.plumbing.sequences import group_by


def rates_of(groups: Sequence[Group], thresholds: Thresholds) -> LineRates:
    untraced = sum(group.lines for group in groups if not group.origin)
    judged = (g.lines for g in groups if g.origin and not (g.origin.before_ai or g.origin.agent))
    # A tree with history and nothing left to judge still has the rates of that method.
    return line_rates(thresholds, sum(judged) or int(bool(groups) and not untraced), untraced)


def summarise(
    tree: Tree, records: Sequence[Record], result: ChangeResult, rates: LineRates
) -> Summary:
    owners = CodeOwners(next((text for _, text in tree.texts(OWNERS_FILES)), ""), tree.versions)
    by_path = result.groups_by_path
    files = {r.path: _share(r, by_path.get(r.path, []), owners.of(r.path)) for r in records}
    by_origin = group_by(result.groups, lambda group: group.origin)
    counts = {origin: count_lines(groups) for origin, groups in by_origin.items()}
    agents: Counter[tuple[str, str | None, str]] = Counter()
    for origin, lines in counts.items():
        if lines.declared:
            # Lines that no commit declares were declared by the caller.
            declarer = origin if origin and origin.agent else result.declarations[0]
            month = origin.date[:-3] if origin else ""
            agents[str(declarer.agent), declarer.model, month] += lines.declared
    old = sum(file.before_ai for file in files.values())
    return Summary(
        files,
        estimate_share(total(file.lines for file in files.values()), old, rates),
        months=total_by((o.date[:-3], lines) for o, lines in counts.items() if o and o.date),
        arrivals=total_by((o.arrival, lines) for o, lines in counts.items() if o and o.arrival),
        agents=[
            AgentShare(*key, agents[key])
            for key in sorted(agents, key=lambda key: (key[2], key[0], key[1] or ""))
        ],
        without_history=counts[None].scored if None in counts else 0,
    )


def _share(record: Record, groups: list[Group], owners: tuple[str, ...]) -> FileShare:
    declared = sorted(span for g in groups if g.status is Status.DECLARED for span in g.ranges)
    old = sum(
        g.lines for g in groups if g.origin and g.origin.before_ai and g.status is Status.CLEAR
    )
    lines = count_lines(groups, record.unscored_lines)
    return FileShare(record.language, lines, owners, tuple(declared), old)
