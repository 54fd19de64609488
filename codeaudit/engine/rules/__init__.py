"""Each module here is one rule, and has `check(case, setup)`, which yields its findings."""

import importlib
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from codeaudit.config.setup import Setup
from codeaudit.core.findings import Finding, Standing
from codeaudit.core.results import ChangeResult, ErrorRates
from codeaudit.engine.writers import undeclared_commits
from codeaudit.plumbing.files import module_names
from codeaudit.provenance.lines import Written
from codeaudit.provenance.statement import Work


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
    rates: ErrorRates | None = None
    """A tree has its own, since they depend on how much of its history is known."""
    written: Mapping[str, Sequence[Written]] = {}
    """For each path of a change that was traced, this says which commits wrote its lines."""
    works: Sequence[Work] = ()
    """A tree has none."""

    @property
    def undeclared_commits(self) -> tuple[str, ...]:
        return undeclared_commits(self.works)

    @property
    def standing(self) -> Standing:
        """This is the standing of a breach that a maintainer can overrule."""
        return Standing.ADVICE if self.result.overruled else Standing.VIOLATION


def check_rules(case: Case, setup: Setup) -> list[Finding]:
    names = module_names(Path(__file__).parent)
    rules = (importlib.import_module(f"{__name__}.{name}") for name in names)
    return [finding for rule in rules for finding in rule.check(case, setup)]
