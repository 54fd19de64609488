"""Git hooks: installing them, and judging what git hands them."""

from msgspec import Struct

HOOK_TYPES = ("pre-commit", "prepare-commit-msg", "commit-msg", "pre-push", "pre-receive")
# GitHub Enterprise Server gives all hooks of a push five seconds.
DEFAULT_BUDGET = 4.0


class Server(Struct, frozen=True):
    """The options that only pre-receive has."""

    time_budget: float
    allow_unscored: bool
    allow_overrule: bool
    maintainers: tuple[str, ...]
