"""Find the commits that wrote flagged code, so that a rejection can name them."""

from collections import Counter
from collections.abc import Sequence

from codeaudit.core.changes import MIN_CHANGE_LINES, to_lines
from codeaudit.core.findings import Group
from codeaudit.git.blame import blame
from codeaudit.git.repository import Repository
from codeaudit.languages.registry import is_notebook
from codeaudit.plumbing.sequences import group_by
from codeaudit.provenance.statement import Work

# A server has seconds for a push, and each file costs a call of git.
_MAX_FILES = 40


def undeclared_commits(works: Sequence[Work]) -> tuple[str, ...]:
    """List them oldest first."""
    statements = [item for work in works for item in work.statements.items()]
    return tuple(commit for commit, said in statements[::-1] if commit and not said.declarations)


def find_writers(
    repository: Repository, works: Sequence[Work], groups: Sequence[Group]
) -> tuple[str, ...]:
    """Leave out a commit that only touched a few lines up: nobody should declare that one."""
    candidates, by_path = undeclared_commits(works), group_by(groups, lambda group: group.path)
    if len(candidates) < 2 or len(works) > 1 or len(by_path) > _MAX_FILES:
        return candidates
    if not (head := works[0].span.commit):
        return candidates
    totals: Counter[str | None] = Counter()
    main_writers = set()
    for path, own in by_path.items():
        origins = blame(repository, head, path, works[0].span.bases)
        for group in own:
            # A notebook's groups count the lines of its code, and blame those of its JSON.
            lines = origins if is_notebook(path) else to_lines(group.ranges)
            writers = (origins[line].commit for line in lines if line in origins)
            counts = Counter(commit for commit in writers if commit in candidates)
            main_writers |= {commit for commit, _ in counts.most_common(1)}
            totals += counts
    found = (c for c in candidates if c in main_writers or totals[c] >= MIN_CHANGE_LINES)
    return tuple(found) or candidates
