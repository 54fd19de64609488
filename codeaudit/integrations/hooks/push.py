"""pre-push: judge what each ref of the remote is about to gain."""

import os
from collections.abc import Callable, Sequence

from codeaudit.config.schema import Request
from codeaudit.config.setup import choose_setup
from codeaudit.core.errors import CodeauditError
from codeaudit.core.results import Report
from codeaudit.engine.calibrate import run_calibrated
from codeaudit.git.defaults import clone_defaults, head_branch
from codeaudit.git.gains import Update
from codeaudit.git.repository import Repository
from codeaudit.git.revisions import find_commit, has_refs, resolve
from codeaudit.integrations.hooks.updates import Delivery, parse_updates, peel

# Our own scripts set this: they hand on all that git gave them, even if that was nothing.
_WHOLE_INPUT = "CODEAUDIT_WHOLE_INPUT"
_FIRST_REF_ONLY = "The pre-commit framework hands over only the first ref of a push."
_NO_INPUT = (
    "The hook was not told what is being pushed, so it judged the current branch. "
    "`codeaudit hook install pre-push` sets it up to see every ref."
)


def _framework_push(repository: Repository) -> tuple[str, list[Update]]:
    """The pre-commit framework consumes git's input, and passes the remote and one update."""
    get = os.environ.get
    new = get("PRE_COMMIT_TO_REF") or get("PRE_COMMIT_LOCAL_BRANCH")
    if not new:
        raise CodeauditError("pre-push needs the remote's name and URL, as git passes them")
    old = resolve(repository, name) if (name := get("PRE_COMMIT_FROM_REF")) else None
    update = Update(get("PRE_COMMIT_REMOTE_BRANCH") or new, old, resolve(repository, new))
    return get("PRE_COMMIT_REMOTE_NAME", ""), [update]


def _current_branch(repository: Repository, remote: str) -> Update:
    name = head_branch(repository) or "HEAD"
    old = find_commit(repository, f"refs/remotes/{remote}/{name}")
    return Update(f"refs/heads/{name}", old, find_commit(repository, "HEAD"))


class Push:
    def __init__(
        self,
        repository: Repository,
        arguments: Sequence[str],
        read_input: Callable[[], bytes],
        request: Request,
    ) -> None:
        self._notices = [] if arguments else [_FIRST_REF_ONLY]
        if arguments:
            remote, updates = arguments[0], parse_updates("pre-push", read_input())
        else:
            remote, updates = _framework_push(repository)
        # Git sends no line if all is up to date, but a hook manager may also have kept them.
        if not updates and not os.environ.get(_WHOLE_INPUT):
            updates = [_current_branch(repository, remote)]
            self._notices.append(_NO_INPUT)
        updates = peel(repository, updates)
        fresh = {
            update.ref.removeprefix("refs/heads/"): update.old
            for update in updates
            if update.old and update.ref.startswith("refs/heads/")
        }
        # A URL, or a fork never fetched, has no tracking refs: what any remote has is old then.
        own = f"refs/remotes/{remote}/"
        prefixes = [own if has_refs(repository, own) else "refs/remotes/"]
        defaults = clone_defaults(repository, remote, fresh)
        self._delivery = Delivery.at(repository, updates, defaults, prefixes, request)
        self.target = self._delivery.held.target

    def check(self, request: Request) -> Report:
        delivery = self._delivery
        setup = choose_setup(delivery.repository, request, self.target, delivery.heads)
        report = run_calibrated(delivery.repository, setup, delivery.judge)
        delivery.remember_overrule(report)
        return report.with_notices(*self._notices)
