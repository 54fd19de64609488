"""From the flagged share to the true share, by the model's measured error rates."""

import math

from codeaudit.core.shares import Estimate, Lines
from codeaudit.detection.header import Thresholds

_Z_90_PERCENT = 1.645
# Neighbouring groups err together, so about this many lines make one independent trial.
_LINES_A_TRIAL = 100
_STEPS = 1_000


def estimate_share(lines: Lines, thresholds: Thresholds) -> Estimate:
    """Declared lines count as they are. The rest is corrected as by Rogan and Gladen.

    The interval holds every true share under which the flagged share would be no surprise, given
    how the two rates vary between owners and how few lines there are.
    """
    unknown = lines.scored - lines.declared
    flagged = (lines.inferred + lines.ignored) / max(unknown, 1)
    alarms, recall = thresholds.tree_false_alarms, thresholds.tree_recall
    trials = max(unknown / _LINES_A_TRIAL, 1)

    def is_plausible(share: float) -> bool:
        expected = share * recall + (1 - share) * alarms
        deviation = math.hypot(
            share * thresholds.tree_recall_spread,
            (1 - share) * thresholds.tree_false_alarms_spread,
            math.sqrt(expected * (1 - expected) / trials),
        )
        return abs(flagged - expected) <= _Z_90_PERCENT * deviation

    best = min(max((flagged - alarms) / (recall - alarms), 0), 1) if recall > alarms else flagged
    plausible = [best, *filter(is_plausible, (step / _STEPS for step in range(_STEPS + 1)))]
    bounds = (best, min(plausible), max(plausible))
    return Estimate(*(lines.share(lines.declared + share * unknown) for share in bounds))
