"""pre-receive: judge the commits that are new to the server, within a time budget."""

import os
from collections.abc import Collection, Iterator, Sequence

from codeaudit.config.setup import Rules
from codeaudit.core.results import Report
from codeaudit.engine.pipeline import Judge
from codeaudit.git.repository import Repository
from codeaudit.git.revisions import default_branch
from codeaudit.integrations.hooks import DEFAULT_BUDGET
from codeaudit.integrations.hooks.updates import Update, new_parts, push_report, pushed_tips
from codeaudit.plumbing.deadline import latest_within
from codeaudit.provenance.notes import NOTES_REF

OVERRULE_OPTION = "codeaudit.overrule"

# Not --all: a forge fills refs/pull/ and the like from forks, without running this hook.
_JUDGED = ("--branches", "--tags")
_DEFAULT_BRANCHES = ("HEAD", "refs/heads/main", "refs/heads/master", "refs/heads/trunk")
_PUSHER_VARIABLES = ("GL_USERNAME", "GITEA_PUSHER_NAME", "GITHUB_USER_LOGIN", "REMOTE_USER")


def server_target(repository: Repository) -> str | None:
    found = default_branch(repository, _DEFAULT_BRANCHES)
    return found[1] if found else None


def requested_overrule() -> str | None:
    """The reason given in `git push -o codeaudit.overrule=REASON`."""
    for index in range(int(os.environ.get("GIT_PUSH_OPTION_COUNT") or 0)):
        name, _, reason = os.environ.get(f"GIT_PUSH_OPTION_{index}", "").partition("=")
        if name == OVERRULE_OPTION:
            return reason.strip()
    return None


def granted_overrule(allowed: bool, maintainers: Collection[str]) -> str | None:
    pusher = next(filter(None, map(os.environ.get, _PUSHER_VARIABLES)), None)
    reason = requested_overrule()
    if not reason or not (pusher in maintainers if maintainers else allowed):
        return None
    return f"{reason} (push option{f' of {pusher}' if pusher else ''})"


def check_receive(
    repository: Repository, updates: Sequence[Update], rules: Rules, budget: float, spent: float
) -> Report | None:
    """None if not even the declarations could be read in time."""

    def stages() -> Iterator[Report]:
        judge = Judge(repository, rules)
        notes = next((u.new for u in updates if u.ref == NOTES_REF and u.new), NOTES_REF)
        tips = pushed_tips(repository, updates)
        parts = new_parts(repository, tips, _JUDGED, rules.signatures, notes)
        outline = push_report(judge, parts, score=False)
        yield outline
        if outline.changes[0].out_of_time:
            yield push_report(judge, parts)

    # However small the budget, declarations are checked.
    return latest_within(stages, budget - spent, for_first=max(budget, DEFAULT_BUDGET) - spent)
