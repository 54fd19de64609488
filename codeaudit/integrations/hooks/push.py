"""pre-push: judge what the remote does not have yet."""

import os
from collections.abc import Sequence

from codeaudit.config.setup import Rules
from codeaudit.core.errors import CodeauditError
from codeaudit.core.results import Report
from codeaudit.engine.pipeline import Judge
from codeaudit.git.repository import Repository
from codeaudit.git.revisions import default_branch, resolve
from codeaudit.integrations.hooks.updates import Update, new_parts, push_report, pushed_tips

FIRST_REF_ONLY = "The pre-commit framework hands over only the first ref of a push."


def framework_push(repository: Repository) -> tuple[str, list[Update]]:
    """The remote and the update, where the pre-commit framework has consumed git's input."""
    get = os.environ.get
    new = get("PRE_COMMIT_TO_REF") or get("PRE_COMMIT_LOCAL_BRANCH")
    if not new:
        raise CodeauditError("pre-push needs the remote's name and URL, as git passes them")
    old = resolve(repository, name) if (name := get("PRE_COMMIT_FROM_REF")) else None
    update = Update(get("PRE_COMMIT_REMOTE_BRANCH") or new, old, resolve(repository, new))
    return get("PRE_COMMIT_REMOTE_NAME", ""), [update]


class Push:
    def __init__(self, repository: Repository, remote: str, updates: Sequence[Update]) -> None:
        self.repository = repository
        self.tips = pushed_tips(repository, updates)
        present = repository.describe_objects(f"{u.old}^{{commit}}" for u in updates if u.old)
        olds = [commit for commit, _, _ in present.values()]
        # A URL, or a fork never fetched, has no tracking refs: what any remote has is old then.
        tracked = repository.run("for-each-ref", "--count=1", f"refs/remotes/{remote}/")
        self._known = [*olds, f"--remotes={remote}" if tracked else "--remotes"]
        branches = [
            f"refs/remotes/{name}/{branch}"
            for name in (remote, "origin")
            for branch in ("HEAD", "main", "master")
        ]
        found = default_branch(repository, branches)
        self.target = found[1] if found else next(iter(olds), None)

    def check(self, rules: Rules) -> Report:
        parts = new_parts(self.repository, self.tips, self._known, rules.signatures)
        return push_report(Judge(self.repository, rules), parts)
