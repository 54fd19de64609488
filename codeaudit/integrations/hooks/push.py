"""pre-push: judge what the remote does not have yet."""

import os
from collections.abc import Callable, Sequence

from codeaudit.config.schema import Request
from codeaudit.config.setup import choose_setup
from codeaudit.core.errors import CodeauditError
from codeaudit.core.results import Report
from codeaudit.engine.calibrate import run_calibrated
from codeaudit.git.repository import Repository
from codeaudit.git.revisions import default_branch, has_refs, resolve
from codeaudit.integrations.hooks.updates import (
    Update,
    judge_push,
    new_work,
    parse_updates,
    pushed_tips,
)

_FIRST_REF_ONLY = "The pre-commit framework hands over only the first ref of a push."


def _framework_push(repository: Repository) -> tuple[str, list[Update]]:
    """The pre-commit framework consumes git's input, and passes the remote and one update."""
    get = os.environ.get
    new = get("PRE_COMMIT_TO_REF") or get("PRE_COMMIT_LOCAL_BRANCH")
    if not new:
        raise CodeauditError("pre-push needs the remote's name and URL, as git passes them")
    old = resolve(repository, name) if (name := get("PRE_COMMIT_FROM_REF")) else None
    update = Update(get("PRE_COMMIT_REMOTE_BRANCH") or new, old, resolve(repository, new))
    return get("PRE_COMMIT_REMOTE_NAME", ""), [update]


class Push:
    def __init__(
        self, repository: Repository, arguments: Sequence[str], read_input: Callable[[], bytes]
    ) -> None:
        if arguments:
            remote, updates = arguments[0], parse_updates("pre-push", read_input())
        else:
            remote, updates = _framework_push(repository)
        self.repository, self._notices = repository, [] if arguments else [_FIRST_REF_ONLY]
        self.tips = pushed_tips(repository, updates)
        present = repository.describe_objects(f"{u.old}^{{commit}}" for u in updates if u.old)
        olds = [commit for commit, _, _ in present.values()]
        # A URL, or a fork never fetched, has no tracking refs: what any remote has is old then.
        tracked = has_refs(repository, f"refs/remotes/{remote}/")
        self._known = [*olds, f"--remotes={remote}" if tracked else "--remotes"]
        branches = [
            f"refs/remotes/{name}/{branch}"
            for name in (remote, "origin")
            for branch in ("HEAD", "main", "master")
        ]
        found = default_branch(repository, branches)
        self.target = found[1] if found else next(iter(olds), None)

    def check(self, request: Request) -> Report:
        setup = choose_setup(self.repository, request, self.target, list(self.tips))
        works = new_work(self.repository, self.tips, self._known, setup.signatures)
        report = run_calibrated(self.repository, setup, lambda run: judge_push(run, works))
        return report.with_notices(*self._notices)
