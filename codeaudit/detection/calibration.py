"""A repository's own offset and thresholds, and the file that holds them."""

import json
import math
from dataclasses import replace

from msgspec import Struct
from msgspec.structs import asdict

from codeaudit.core.errors import ConfigError
from codeaudit.detection.header import FALSE_ALARM_RATES, Thresholds
from codeaudit.plumbing.text import decode

CALIBRATION_FILE = ".codeaudit-calibration.json"
CALIBRATION_FORMAT = 1
OFFSET_SHARE = 0.6
"""How much of a repository's distance from the typical score carries over to its later code."""


class Calibration(Struct, frozen=True):
    model: str
    """It was fitted to the scores of the model with this id."""
    before: str
    commits: int
    offset: float
    """How much higher than is typical this repository's human code scores, as a logit."""
    thresholds: dict[float, float]
    """By tolerated false-alarm rate, for logits less the offset."""

    def apply(self, thresholds: Thresholds) -> Thresholds:
        return replace(
            thresholds,
            change=self.thresholds[thresholds.tolerated] + self.offset,
            false_alarms=thresholds.calibrated_false_alarms,
            recall=thresholds.calibrated_recall,
        )

    def carry_over(self, thresholds: Thresholds) -> Thresholds:
        """All models score in log-odds, so another one keeps a raised bar, but no lower one."""
        raised = self.apply(thresholds)
        return raised if raised.change > thresholds.change else thresholds


def encode_calibration(calibration: Calibration) -> bytes:
    fields = {"format": CALIBRATION_FORMAT, **asdict(calibration)}
    return f"{json.dumps(fields, indent=2)}\n".encode()


def parse_calibration(content: bytes, label: str) -> Calibration:
    try:
        fields = json.loads(decode(content))
        if fields["format"] != CALIBRATION_FORMAT:
            raise ValueError(f"it has format {fields['format']}, so upgrade codeaudit")
        offset = float(fields["offset"])
        thresholds = {rate: float(fields["thresholds"][str(rate)]) for rate in FALSE_ALARM_RATES}
        if not all(map(math.isfinite, (offset, *thresholds.values()))):
            raise ValueError("it holds a value that is no number")
        return Calibration(
            str(fields["model"]), str(fields["before"]), int(fields["commits"]), offset, thresholds
        )
    except (ArithmeticError, LookupError, RecursionError, TypeError, ValueError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ConfigError(f"{label} is no valid calibration: {cause}") from error
