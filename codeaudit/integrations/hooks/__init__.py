"""Git hooks: installing them, and judging what git hands them."""

HOOK_TYPES = ("pre-commit", "commit-msg", "pre-push", "pre-receive")
# GitHub Enterprise Server gives all hooks of a push five seconds.
DEFAULT_BUDGET = 4.0
