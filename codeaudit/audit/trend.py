"""The lines that each recent month added to a tree's history."""

from codeaudit.audit.trees import Tree
from codeaudit.config.setup import Rules
from codeaudit.core.results import by_month
from codeaudit.core.shares import Lines
from codeaudit.engine.history import scan_history
from codeaudit.git.revisions import commit_spans
from codeaudit.plumbing.progress import Progress


def recent_trend(
    tree: Tree, months: int, rules: Rules, progress: Progress
) -> tuple[dict[str, Lines], list[str]]:
    """The trend, and notices. Months count back from the audited commit, so a rerun is equal."""
    repository, tip = tree.repository, tree.commit
    if not repository or not tip:
        return {}, []
    spans = commit_spans(repository, repository.text("rev-list", tip, "--").split())
    newest = _ordinal(spans[0].month)
    commits = [str(span.commit) for span in spans if newest - _ordinal(span.month) < months]
    changes = scan_history(repository, commits, rules, progress).changes
    for change in changes:
        change.groups = [group for group in change.groups if group.path.startswith(tree.prefix)]
    unread = sum(bool(change.error) for change in changes)
    notices = [f"Commits left out of the trend, as they could not be read: {unread:,}."]
    return by_month(changes), notices if unread else []


def _ordinal(month: str) -> int:
    year, _, number = month.partition("-")
    return int(year) * 12 + int(number) if month else 0
