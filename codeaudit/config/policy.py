"""The table `[policy]`: how a project wants the use of AI disclosed, and who is exempt."""

from enum import StrEnum
from fnmatch import fnmatchcase

from msgspec import Struct

from codeaudit.core.results import Declaration, Form, Guidance
from codeaudit.provenance.commits import read_statement
from codeaudit.provenance.signatures import Signatures

DEFAULT_TRAILER = "Assisted-by: {agent}"


class Role(StrEnum):
    MEMBERS = "members"
    BOTS = "bots"


class Contributor(Struct, frozen=True):
    """Who brings a change, as a forge or server vouches. It never comes from a commit."""

    user: str
    role: Role | None = None


class Policy(Struct, frozen=True, rename="kebab", forbid_unknown_fields=True):
    disclose_with: tuple[Form, ...] = ()
    """Without any, every form counts that is not forbidden."""
    forbid: tuple[Form, ...] = ()
    trailer: str = DEFAULT_TRAILER
    """`codeaudit declare` and the prepare-commit-msg hook write this."""
    trailer_patterns: tuple[str, ...] = ()
    exempt: tuple[Role, ...] = ()
    exempt_users: tuple[str, ...] = ()
    message: str = ""
    url: str = ""

    def __post_init__(self) -> None:
        if both := [form for form in self.forbid if form in self.disclose_with]:
            raise ValueError(f"'{both[0]}' is under both 'disclose-with' and 'forbid'")
        if "{agent}" not in self.trailer or "\n" in self.trailer:
            raise ValueError("'trailer' must be one line with {agent} in it")
        if self.url and not (
            self.url.startswith(("https://", "http://")) and self.url.isprintable()
        ):
            raise ValueError("'url' must start with https:// or http://")

    @property
    def enforces(self) -> bool:
        return bool(self.disclose_with or self.forbid or self.trailer_patterns)

    @property
    def guidance(self) -> Guidance:
        return Guidance(" ".join(self.message.split()), self.url)

    def accepts(self, form: Form | None) -> bool:
        """Tell whether a declaration in this form counts as disclosure."""
        is_wanted = not self.disclose_with or form in self.disclose_with
        return form is None or (is_wanted and form not in self.forbid)

    @property
    def relies_on_pull_request(self) -> bool:
        """Disclosure belongs in a place that a hook cannot see."""
        in_commits = self.accepts(Form.TRAILER) or self.accepts(Form.CO_AUTHOR)
        return not in_commits and (self.accepts(Form.DESCRIPTION) or self.accepts(Form.LABEL))

    def fits(self, trailer: str) -> bool:
        patterns = (pattern.lower() for pattern in self.trailer_patterns)
        return not self.trailer_patterns or any(fnmatchcase(trailer.lower(), p) for p in patterns)

    def is_met_by(self, declaration: Declaration) -> bool:
        form = declaration.form
        return self.accepts(form) and (form is not Form.TRAILER or self.fits(declaration.text))

    def exempts(self, contributor: Contributor) -> bool:
        users = (user.lower().removeprefix("@") for user in self.exempt_users)
        return contributor.role in self.exempt or contributor.user.lower() in users

    def trailer_for(self, agent: str, signatures: Signatures) -> str | None:
        """Return the trailer that names an agent, unless it would not be read as a declaration."""
        agent = " ".join(agent.split())
        # An unlisted name of two words would be taken for a person's.
        for value in (agent, f"AI ({agent})"):
            trailer = self.trailer.replace("{agent}", value)
            said = read_statement("", f"subject\n\n{trailer}", signatures)
            if any(found.form is Form.TRAILER for found in said.declarations):
                return trailer
            if not said.weak_signals:
                break
        return None
