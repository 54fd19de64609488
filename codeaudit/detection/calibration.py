"""A repository's own offset and thresholds, and the file that holds them."""

import json
import math

from msgspec import Struct, structs
from msgspec.structs import replace

from codeaudit.core.errors import ConfigError
from codeaudit.core.results import ErrorRates
from codeaudit.detection.header import FALSE_ALARM_RATES, Thresholds
from codeaudit.plumbing.text import decode

CALIBRATION_FILE = ".codeaudit-calibration.json"
CALIBRATION_FORMAT = 1
OFFSET_SHARE = 0.6
"""How much of a repository's distance from the typical score carries over to its later code."""
_ROUNDING = 0.002


class Calibration(Struct, frozen=True):
    model: str
    """It was fitted to the scores of the model with this id."""
    before: str
    commits: int
    offset: float
    """How much higher than is typical this repository's human code scores, as a logit."""
    thresholds: dict[float, float]
    """By tolerated false-alarm rate, for logits less the offset."""

    false_alarms: dict[float, float] | None = None
    """By tolerated rate, the share of the commits that alarmed when they were held back."""

    def apply(self, thresholds: Thresholds) -> Thresholds:
        return replace(
            thresholds,
            change=self.thresholds[thresholds.tolerated] + self.offset,
            false_alarms=thresholds.calibrated_false_alarms,
            recall=thresholds.calibrated_recall,
            recall_by_size=(),
        )

    def rates(self, standard: Thresholds) -> ErrorRates | None:
        """Return the rates measured on the repository, where the file holds any."""
        if not self.false_alarms:
            return None
        return structs.replace(
            standard.rates(as_tree=False),
            false_alarms=self.false_alarms[standard.tolerated],
            calibration_commits=self.commits,
            bar_raised=self.apply(standard).change > standard.change + _ROUNDING,
        )

    def carry_over(self, thresholds: Thresholds) -> Thresholds:
        """All models score in log-odds, so another one keeps a raised bar, but no lower one."""
        raised = self.apply(thresholds)
        return raised if raised.change > thresholds.change else thresholds


def encode_calibration(calibration: Calibration) -> bytes:
    fields = {"format": CALIBRATION_FORMAT, **structs.asdict(calibration)}
    return f"{json.dumps(fields, indent=2)}\n".encode()


def _by_rate(values: dict[str, float]) -> dict[float, float]:
    return {rate: float(values[str(rate)]) for rate in FALSE_ALARM_RATES}


def parse_calibration(content: bytes, label: str) -> Calibration:
    try:
        fields = json.loads(decode(content))
        if fields["format"] != CALIBRATION_FORMAT:
            raise ValueError(f"it has format {fields['format']}, so upgrade codeaudit")
        offset = float(fields["offset"])
        thresholds = _by_rate(fields["thresholds"])
        if not all(map(math.isfinite, (offset, *thresholds.values()))):
            raise ValueError("it holds a value that is no number")
        measured = _by_rate(fields["false_alarms"]) if fields.get("false_alarms") else None
        if measured and not all(0 <= share <= 1 for share in measured.values()):
            raise ValueError("it holds a rate that is no share")
        model, before, commits = str(fields["model"]), str(fields["before"]), int(fields["commits"])
        return Calibration(model, before, commits, offset, thresholds, measured)
    except (ArithmeticError, LookupError, RecursionError, TypeError, ValueError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ConfigError(f"{label} is no valid calibration: {cause}") from error
