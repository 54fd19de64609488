"""Which commits are older than a day, given that anyone can give a commit any date.

A commit is old only if the default branch had it before that branch, or anything merged into it,
first showed a later date.
"""

import time
from collections.abc import Sequence
from datetime import UTC, date, datetime

from codeaudit.git.defaults import clone_defaults, server_defaults
from codeaudit.git.history import Commit, list_history
from codeaudit.git.repository import Repository

_DAY = 86_400


def older_than(repository: Repository, commits: Sequence[Commit], day: date) -> set[str]:
    defaults = clone_defaults if repository.has_work_tree else server_defaults
    tips = [branch.commit for branch in defaults(repository).candidates]
    if tips and commits[-1].id not in tips:
        commits = list_history(repository, tips[0])
    end, now = datetime(day.year, day.month, day.day, tzinfo=UTC).timestamp(), time.time()
    old: set[str] = set()
    arriving = []
    for commit in commits:
        # A date in the future comes from a wrong clock, and says nothing about later commits.
        if any(end <= when < now + _DAY for when in (commit.authored, commit.committed)):
            break
        if commit.committed < end or commit.authored < end:
            arriving.append(commit.id)
        if commit.id == commit.landing and commit.committed < end:
            old.update(arriving)
            arriving = []
    return old
