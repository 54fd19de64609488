"""From the flagged share to the true share, by the model's measured error rates."""

import math
from typing import NamedTuple

from codeaudit.core.shares import Estimate, Lines
from codeaudit.detection.header import Thresholds

_Z_90_PERCENT = 1.645
# Neighbouring groups err together, so about this many lines make one independent trial.
_LINES_A_TRIAL = 100
_STEPS = 1_000


class LineRates(NamedTuple):
    """The shares of lines that are flagged, and their deviations from one owner to the next."""

    false_alarms: float
    recall: float
    false_alarms_spread: float
    recall_spread: float


def line_rates(thresholds: Thresholds, traced: int, untraced: int) -> LineRates:
    """Weigh the rates of the two methods by the lines that each one judged."""
    t = thresholds
    spreads = (t.tree_false_alarms_spread, t.tree_recall_spread)
    alone = LineRates(t.tree_false_alarms, t.tree_recall, *spreads)
    if t.origin_recall:
        spreads = (t.origin_false_alarms_spread, t.origin_recall_spread)
        together = LineRates(t.origin_false_alarms, t.origin_recall, *spreads)
    else:
        # A line is flagged only if its commit is, so the rates for changes are upper bounds.
        together = LineRates(t.false_alarms, t.recall, *spreads)
    if not traced or not untraced:
        return together if traced else alone
    share = traced / (traced + untraced)
    return LineRates(*(share * a + (1 - share) * b for a, b in zip(together, alone, strict=True)))


def estimate_share(lines: Lines, before_ai: int, rates: LineRates) -> Estimate:
    """Declared and old lines count as they are. The rest is corrected as by Rogan and Gladen.

    The interval holds every true share under which the flagged share would be no surprise, given
    how the two rates vary between owners and how few lines there are.
    """
    unknown = lines.scored - lines.declared - before_ai
    flagged = (lines.inferred + lines.ignored) / max(unknown, 1)
    alarms, recall = rates.false_alarms, rates.recall
    trials = max(unknown / _LINES_A_TRIAL, 1)

    def is_plausible(share: float) -> bool:
        expected = share * recall + (1 - share) * alarms
        deviation = math.hypot(
            share * rates.recall_spread,
            (1 - share) * rates.false_alarms_spread,
            math.sqrt(expected * (1 - expected) / trials),
        )
        return abs(flagged - expected) <= _Z_90_PERCENT * deviation

    best = min(max((flagged - alarms) / (recall - alarms), 0), 1) if recall > alarms else flagged
    plausible = [best, *filter(is_plausible, (step / _STEPS for step in range(_STEPS + 1)))]
    bounds = (best, min(plausible), max(plausible))
    return Estimate(*(lines.share(lines.declared + share * unknown) for share in bounds))
