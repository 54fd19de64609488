"""Every setting, declared once. A key in a settings file is a field's name, with dashes."""

from datetime import date
from enum import StrEnum
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from codeaudit.config.policy import DEFAULT_TRAILER, Contributor, Policy
from codeaudit.core.results import Declaration
from codeaudit.detection.curvature.settings import CurvatureSettings
from codeaudit.detection.header import FALSE_ALARM_RATES
from codeaudit.plumbing.patterns import Patterns
from codeaudit.provenance.agents import Signature
from codeaudit.provenance.signatures import Signatures

RATES_BY_NAME = {f"{rate * 100:g}%": rate for rate in FALSE_ALARM_RATES}


class FailOn(StrEnum):
    NOTHING = "nothing"
    DECLARED = "declared"
    UNDECLARED = "undeclared"
    ANY = "any"


class _Table(Struct, frozen=True, rename="kebab", forbid_unknown_fields=True):
    pass


class PathPolicy(_Table, frozen=True):
    """It adds to the general policy for some paths, and never relaxes it."""

    match: Patterns = Patterns()
    fail_on: FailOn = FailOn.NOTHING

    def __post_init__(self) -> None:
        if not self.match or self.fail_on is FailOn.NOTHING:
            raise ValueError("each [[paths]] needs 'match', and a 'fail-on' that rejects something")


class Topic(_Table, frozen=True):
    """A kind of code to review first. A file has it by its path, or by the imports it uses."""

    name: str
    match: Patterns = Patterns()
    imports: tuple[str, ...] = ()


class Config(_Table, frozen=True):
    """The settings that a repository may choose."""

    model: Path | None = None
    false_alarm_rate: float = 0.01
    fail_on: FailOn = FailOn.NOTHING
    exclude: Patterns = Patterns()
    paths: tuple[PathPolicy, ...] = ()
    signatures: tuple[Signature, ...] = ()
    review: tuple[Topic, ...] = ()
    policy: Policy = Policy()
    message_support: bool = True
    assistants_since: date = date(2021, 6, 29)
    """An audit never infers a line that is older."""

    def __post_init__(self) -> None:
        if any(own == Signature(own.agent, weak=own.weak) for own in self.signatures):
            raise ValueError("each [[signatures]] needs texts with letters to match")
        is_custom = self.policy.trailer != DEFAULT_TRAILER
        if is_custom and not self.policy.trailer_for("Codex", Signatures(self.signatures)):
            raise ValueError(
                "'policy.trailer' would declare nothing: list its key under 'trailers' in "
                "a [[signatures]] table"
            )

    @property
    def enforces(self) -> bool:
        return self.fail_on is not FailOn.NOTHING or bool(self.paths) or self.policy.enforces

    @property
    def bans_ai(self) -> bool:
        return self.rejects(FailOn.DECLARED)

    def ever_rejects(self, kind: FailOn) -> bool:
        return bool({kind, FailOn.ANY} & {self.fail_on, *(p.fail_on for p in self.paths)})

    def rejects(self, kind: FailOn, path: str | None = None) -> bool:
        """Without a path, this asks whether such code is rejected everywhere."""
        levels = {self.fail_on, *(p.fail_on for p in self.paths if path and p.match(path))}
        return bool({kind, FailOn.ANY} & levels)


class Settings(Config, frozen=True):
    """All settings: those of a repository, and those that only the caller may choose."""

    jobs: int = 1
    cache: bool = True
    curvature: CurvatureSettings | None = None
    allow_out_of_time: bool = False
    only_advises: bool = False
    """The caller asked to fail on nothing, so the table `policy` only shapes the advice."""

    @property
    def enforces(self) -> bool:
        return not self.only_advises and super().enforces


class Request(Struct, frozen=True):
    """The caller's settings, and what the caller says about this one run."""

    settings: Settings = Settings()
    fail_on: FailOn | None = None
    """This and the rate outrank a repository's choice even when they name the default."""
    false_alarm_rate: float | None = None
    config: Path | None = None
    rules_from: str | None = None
    declared: tuple[Declaration, ...] = ()
    """These come from outside git, and cover the whole change."""
    overruled: str | None = None
    awaits_message: bool = False
    """The commit's message is not written yet, and may still declare the change."""
    awaits_pull_request: bool = False
    """This run cannot see the pull request, whose text or labels may still declare the change."""
    contributor: Contributor | None = None
    how_to_declare: str = ""
    how_to_overrule: str = "a maintainer can overrule it with --overrule REASON"
    description: str = ""
    """This is the text of the pull or merge request."""
    no_source: bool = False
    """The result holds no source, and quotes nothing from the repository."""
    with_reasons: bool = True
    """Findings say why they scored as they did, which can take as long as scoring."""
    only_verdict: bool = False
    """The caller shows no scores, so a change that is wholly declared need not be read."""

    @property
    def spares_declared(self) -> bool:
        """An overrule is remembered only for flagged code, and curvature needs the groups."""
        return self.only_verdict and not self.overruled and not self.settings.curvature

    def merged_with(self, config: Config) -> Settings:
        """Take from the repository each setting that the caller left at its default."""
        own, default = self.settings, Config()
        left = (n for n in Config.__struct_fields__ if getattr(own, n) == getattr(default, n))
        settings = replace(own, **{name: getattr(config, name) for name in left})
        return replace(
            settings,
            fail_on=self.fail_on or settings.fail_on,
            only_advises=self.fail_on is FailOn.NOTHING,
            paths=() if self.fail_on is FailOn.NOTHING else settings.paths,
            false_alarm_rate=self.false_alarm_rate or settings.false_alarm_rate,
        )
