"""How code is scored and judged, whichever command asks."""

from dataclasses import dataclass
from pathlib import Path

from codeaudit.config.policy import FailOn
from codeaudit.core.results import Declaration
from codeaudit.detection.calibration import Calibration
from codeaudit.detection.curvature.settings import CurvatureSettings
from codeaudit.detection.header import FALSE_ALARM_RATES

RATES_BY_NAME = {f"{rate * 100:g}%": rate for rate in FALSE_ALARM_RATES}


@dataclass(frozen=True, slots=True)
class Settings:
    model: Path | None = None
    """None for the bundled model."""
    false_alarm_rate: float = 0.01
    jobs: int = 1
    cache: bool = True
    calibration: Calibration | None = None
    curvature: CurvatureSettings | None = None


@dataclass(frozen=True, slots=True)
class Request:
    """What the caller asks for. It outranks the repository's config; None leaves it to that."""

    settings: Settings = Settings()
    fail_on: FailOn | None = None
    false_alarm_rate: float | None = None
    config: Path | None = None
    rules_from: str | None = None
    """A revision, in place of the change's target."""
    declared: tuple[Declaration, ...] = ()
    """From outside git, for the whole change."""
    overruled: str | None = None
    allow_out_of_time: bool = False
