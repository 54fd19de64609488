"""Choose the branch that a push or a bare scan is meant for. A gate never guesses it."""

from collections.abc import Sequence

from codeaudit.config.files import load_config
from codeaudit.config.schema import Request
from codeaudit.config.setup import asks_for_policy, checkout
from codeaudit.core.errors import CodeauditError, ConfigError
from codeaudit.git.defaults import Branch, Defaults, newest
from codeaudit.git.repository import Repository
from codeaudit.git.revisions import resolve
from codeaudit.git.snapshot import Snapshot
from codeaudit.plumbing.sequences import unique

# Without a default branch, the settings of this many of the latest branches are searched.
_BRANCHES_ASKED = 20


class NoTargetError(CodeauditError):
    """A policy may apply, but the branch that holds the rules is not known."""


def choose_target(repository: Repository, defaults: Defaults, request: Request) -> Branch | None:
    """There is none before the first branch exists, or where only advice is asked for."""
    candidates = defaults.candidates
    if request.rules_from and not candidates:
        return Branch(request.rules_from, resolve(repository, request.rules_from))
    if candidates:
        suspects = [branch.commit for branch in candidates]
        in_doubt = not request.rules_from and not _agree(repository, suspects)
    else:
        suspects = unique(defaults.branches)[:_BRANCHES_ASKED]
        in_doubt = bool(suspects)
    if in_doubt:
        sources = [checkout(repository), *(Snapshot(repository, tip) for tip in suspects)]
        if any(asks_for_policy(source, request) for source in sources):
            names = " or ".join(branch.label for branch in candidates)
            doubt = f" ({names}, whose settings differ)" if names else ""
            raise NoTargetError(
                f"a gate follows the default branch, and git does not say which that is{doubt}: "
                f"{defaults.remedy}"
            )
    return newest(repository, candidates[0], defaults.upstream) if candidates else None


def _agree(repository: Repository, commits: Sequence[str]) -> bool:
    """Among branches with the same settings, it matters little which is the default."""
    if len(set(commits)) < 2:
        return True
    try:
        first, *others = (load_config(Snapshot(repository, commit)) for commit in commits)
    except ConfigError:
        return False
    return all(other == first for other in others)
