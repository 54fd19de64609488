"""Find the default branch of a clone's project or of a server, as far as git knows it."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from codeaudit.git.repository import Repository
from codeaudit.git.revisions import is_ancestor

_USUAL_NAMES = ("main", "master", "trunk", "develop")
_HEADS = "refs/heads/"


class Branch(Struct, frozen=True):
    name: str
    commit: str
    remote: str = ""

    @property
    def label(self) -> str:
        return f"{self.remote}/{self.name}" if self.remote else self.name


class Defaults(Struct, frozen=True):
    candidates: tuple[Branch, ...]
    """Where no HEAD names the default branch, these are all branches with a usual name."""
    upstream: tuple[Branch, ...]
    """A fork may lag behind these, and what they hold is nobody's new work."""
    branches: tuple[str, ...]
    """These are the tips of all branches, one of which may be the default."""
    remedy: str
    """This is how a user can make the default branch known."""


class _Listing(Struct, frozen=True):
    """All local and remote-tracking branches, from one call of git."""

    commits: Mapping[str, str]
    links: Mapping[str, str]

    @classmethod
    def read(cls, repository: Repository, *prefixes: str) -> "_Listing":
        fields = "--format=%(refname) %(objectname) %(symref)"
        listed = repository.text("for-each-ref", "--sort=-committerdate", fields, *prefixes)
        rows = [row.split(" ") for row in listed.split("\n") if row]
        return cls({ref: commit for ref, commit, _ in rows}, {ref: to for ref, _, to in rows if to})

    def under(self, remote: str) -> dict[str, str]:
        prefix = _prefix(remote)
        return {r.removeprefix(prefix): c for r, c in self.commits.items() if r.startswith(prefix)}

    def candidates(self, remote: str, names: Sequence[str]) -> tuple[Branch, ...]:
        tips, prefix = self.under(remote), _prefix(remote)
        if remote and "HEAD" in tips:
            name = self.links.get(f"{prefix}HEAD", "HEAD").removeprefix(prefix)
            return (Branch(name, tips["HEAD"], remote),)
        return tuple(Branch(name, tips[name], remote) for name in names if name in tips)


def _prefix(remote: str) -> str:
    return f"refs/remotes/{remote}/" if remote else _HEADS


def head_branch(repository: Repository) -> str:
    """Return the name of the branch that HEAD is on, even before its first commit."""
    return repository.text("symbolic-ref", "--quiet", "HEAD", accept=(0, 1)).removeprefix(_HEADS)


def server_defaults(repository: Repository) -> Defaults:
    listing = _Listing.read(repository, _HEADS)
    tips = listing.under("")
    candidates = (
        listing.candidates("", [head_branch(repository)])
        or listing.candidates("", _USUAL_NAMES)
        or listing.candidates("", list(tips) if len(tips) == 1 else [])
    )
    remedy = "on the server, run `git symbolic-ref HEAD refs/heads/BRANCH`"
    return Defaults(candidates, (), tuple(tips.values()), remedy)


def clone_defaults(
    repository: Repository, pushed_to: str | None = None, fresh: Mapping[str, str] | None = None
) -> Defaults:
    """A push names its remote, and has `fresh` tips for the branches that it updates."""
    listing = _Listing.read(repository, _HEADS, "refs/remotes/")
    config = repository.config(r"^(remote\..*\.(url|fetch)|branch\..*\.(remote|merge))$")
    remotes = [key[7:-4] for key in config if key.startswith("remote.") and key.endswith(".url")]
    home = pushed_to or next((name for name in ("origin", *remotes) if name in remotes), "origin")
    told = {_prefix(home) + name: commit for name, commit in (fresh or {}).items()}
    told |= {link: told[ref] for link, ref in listing.links.items() if ref in told}
    listing = _Listing({**listing.commits, **told}, listing.links)

    def is_narrow(remote: str) -> bool:
        return "*" not in config.get(f"remote.{remote}.fetch", "*")

    def usual_names(remote: str) -> Sequence[str]:
        # A single-branch clone of `develop` has an origin/HEAD if that is the default branch.
        return _USUAL_NAMES[: 2 if is_narrow(remote) else None]

    def of(remote: str) -> tuple[Branch, ...]:
        return listing.candidates(remote, usual_names(remote))

    # A remote is a fork of those that come before it here.
    ranked = ["upstream", "origin", home]
    if len(remotes) > 1:
        own = head_branch(repository)
        tracked = config.get(f"branch.{own}.remote", ".")
        started_from = config.get(f"branch.{own}.merge", "").removeprefix(_HEADS)
        is_default = any(branch.name == started_from for branch in of(tracked))
        if is_default and (tracked != home or started_from != own):
            ranked.insert(1, tracked)
    upstream = tuple(found[0] for name in ranked[: ranked.index(home)] if (found := of(name)))
    candidates = of(home) or upstream[:1]
    if not candidates and not pushed_to:
        candidates = listing.candidates("", usual_names(home))
    remedy = "name a range, or pass --rules-from BRANCH"
    if home in remotes:
        widen = f"git remote set-branches {home} '*' && " if is_narrow(home) else ""
        remedy = f"run `{widen}git fetch {home} && git remote set-head {home} --auto`"
    elif pushed_to:
        remedy = "add this URL with `git remote add`, fetch it, and run `git remote set-head`"
    known = listing.under(home) if pushed_to else listing.commits
    return Defaults(candidates, upstream, tuple(known.values()), remedy)


def newest(repository: Repository, own: Branch, upstream: Sequence[Branch]) -> Branch:
    """A fork's default branch that has no commit of its own gives way to the one it follows."""
    ahead = (branch for branch in upstream if is_ancestor(repository, own.commit, branch.commit))
    return next(ahead, own)
