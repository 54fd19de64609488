"""Who brings a change, by GitHub's word alone."""

from codeaudit.config.policy import Contributor, Role
from codeaudit.integrations.action.inputs import Run
from codeaudit.plumbing.json_values import dig
from codeaudit.provenance.signatures import Signatures

_MEMBERS = ("OWNER", "MEMBER", "COLLABORATOR")


def find_contributor(run: Run, pull: object) -> Contributor | None:
    if run.event_name == "push":
        # Whoever could push has write access.
        return _contributor(dig(run.event, "sender"), is_member=True)
    # Anybody's fork can be the head of a pull request, and its owner can add to it at any time.
    is_own_branch = dig(pull, "head", "repo", "full_name") == run.repository
    owner = dig(pull, "head", "repo", "owner", "login")
    if not is_own_branch and not (owner and owner == dig(pull, "user", "login")):
        return None
    return _contributor(dig(pull, "user"), dig(pull, "author_association") in _MEMBERS)


def _contributor(user: object, is_member: bool) -> Contributor | None:
    if not isinstance(login := dig(user, "login"), str):
        return None
    if dig(user, "type") != "Bot":
        return Contributor(login, Role.MEMBERS if is_member else None)
    # Exempting bots must not exempt coding agents, which are bots too.
    identity = f"{login} <{dig(user, 'id')}+{login}@users.noreply.github.com>"
    is_agent = Signatures().by_identity(identity, is_author=True)
    return Contributor(login, None if is_agent else Role.BOTS)
