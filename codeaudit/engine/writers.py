"""Find the commits that wrote flagged code, so that a rejection can name them."""

from collections import Counter
from collections.abc import Mapping, Sequence

from codeaudit.core.changes import MIN_CHANGE_LINES, to_lines
from codeaudit.core.findings import Group
from codeaudit.plumbing.sequences import group_by
from codeaudit.provenance.lines import Written
from codeaudit.provenance.statement import Work


def undeclared_commits(works: Sequence[Work]) -> tuple[str, ...]:
    """List them oldest first."""
    statements = [item for work in works for item in work.statements.items()]
    return tuple(commit for commit, said in statements[::-1] if commit and not said.declarations)


def find_writers(
    works: Sequence[Work], written: Mapping[str, Sequence[Written]], groups: Sequence[Group]
) -> tuple[str, ...]:
    """Leave out a commit that only touched a few lines up: nobody should declare that one."""
    candidates, totals, main_writers = undeclared_commits(works), Counter[str](), set()
    if len(candidates) < 2:
        return candidates
    for path, own in group_by(groups, lambda group: group.path).items():
        runs = (run for run in written.get(path, ()) if not run.is_declared)
        writers = {
            n: run.origin.commit for run in runs if run.origin for n in to_lines([run.lines])
        }
        for group in own:
            counts = Counter(writers[line] for line in to_lines(group.ranges) if line in writers)
            main_writers |= {commit for commit, _ in counts.most_common(1)}
            totals += counts
    found = (c for c in candidates if c in main_writers or totals[c] >= MIN_CHANGE_LINES)
    return tuple(found) or candidates
