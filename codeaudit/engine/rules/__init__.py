"""Each module here is one rule, and has `check(case, setup)`, which yields its findings."""

import importlib
from pathlib import Path

from msgspec import Struct

from codeaudit.config.setup import Setup
from codeaudit.core.findings import Finding
from codeaudit.core.results import ChangeResult
from codeaudit.plumbing.files import module_names


class Case(Struct, frozen=True):
    """A change or a tree as the rules see it. Its result has no findings yet."""

    result: ChangeResult
    wholly_declared: bool
    declared_paths: frozenset[str] = frozenset()
    accepted_paths: frozenset[str] = frozenset()
    """A baseline accepts that these files cannot be scored."""
    setup_errors: tuple[str, ...] = ()
    """These would stop every run after the change is merged."""
    is_tree: bool = False


def check_rules(case: Case, setup: Setup) -> list[Finding]:
    names = module_names(Path(__file__).parent)
    rules = (importlib.import_module(f"{__name__}.{name}") for name in names)
    return [finding for rule in rules for finding in rule.check(case, setup)]
