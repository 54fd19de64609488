"""Where a value lies among those of human-written groups."""

import json
from functools import cache
from pathlib import Path

from codeaudit.detection.curvature.settings import CurvatureSettings

TABLE = Path(__file__).with_name("human_quantiles.json")
"""By method: the percentiles measured, and their values. See `experiments.human_quantiles`."""


@cache
def _table() -> dict[str, dict[str, list[float]]]:
    return dict(json.loads(TABLE.read_text(encoding="utf-8")))


def percentile(value: float, settings: CurvatureSettings) -> int | None:
    """None for a model or setting that was not measured. It stops at the table's ends."""
    import numpy as np

    if not (measured := _table().get(settings.method)):
        return None
    return round(float(np.interp(value, measured["values"], measured["percentiles"])))
