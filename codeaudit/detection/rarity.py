"""How seldom people's changes score as high as a flagged one."""

import math
from itertools import pairwise

from codeaudit.core.findings import Rarity
from codeaudit.detection.header import Header, Thresholds


def rarity(header: Header, thresholds: Thresholds, logit: float) -> Rarity:
    """`logit` is above `thresholds.change`, which a calibration or a message may have moved."""
    standard = header.thresholds_at(thresholds.tolerated)
    # The model's figures are for the standard bar, so only the distance from the bar carries over.
    logit += standard.change - thresholds.change
    points = sorted((bar, rate) for rate, bar in header.human_logits)
    for (low, common), (high, rare) in pairwise(points):
        if low <= logit < high:
            share = common * (rare / common) ** ((logit - low) / (high - low))
            return Rarity(_one_in(min(share, thresholds.tolerated)), is_bound=False)
    # Past the rarest rate that was measured, or with only thresholds to go by, there is a bound.
    points = points or [(t.change, max(t.tolerated, t.false_alarms)) for t in header.thresholds]
    passed = (rate for bar, rate in points if bar <= logit)
    return Rarity(_one_in(min(passed, default=thresholds.tolerated)), is_bound=True)


def _one_in(share: float) -> int:
    """Round down to two digits, or from a thousand on to one."""
    exact = int(1 / share + 1e-6)
    step: int = 10 ** max(int(math.log10(exact)) - (exact < 1_000), 0)
    return exact // step * step
