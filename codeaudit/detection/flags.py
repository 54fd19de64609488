"""Apply the thresholds: which changes are flagged, and which of their groups."""

import numpy as np
from numpy.typing import NDArray

from codeaudit.core.changes import MIN_CHANGE_LINES
from codeaudit.detection.header import Thresholds
from codeaudit.detection.lexicon import Reals
from codeaudit.detection.pooling import Pooling, Scores


def flag_changes(
    scores: Scores, pooling: Pooling, thresholds: Thresholds
) -> tuple[Reals, NDArray[np.bool_]]:
    """Each change's logit (NaN if it is too small to judge), and each group's flag."""
    together, alone = pooling.together(scores), pooling.alone(scores)
    logits = np.maximum(together, alone)
    logits[scores.total(scores.lines) < MIN_CHANGE_LINES] = np.nan
    # Where one group alone flags a change, the rest of it may be human and meets a higher bar.
    bars = np.where(together > thresholds.change, thresholds.group, thresholds.tree)
    counts = scores.counts
    strong = pooling.smoothed(scores) > np.repeat(bars, counts)
    is_best = scores.logits[:, 0] == np.repeat(scores.best(), counts)
    return logits, (strong | is_best) & np.repeat(logits > thresholds.change, counts)


def flag_tree(scores: Scores, pooling: Pooling, bar: float) -> NDArray[np.bool_]:
    """In a tree each group stands for itself, so a file of mixed origin is not averaged away."""
    return (pooling.smoothed(scores) > bar) & (scores.lines >= MIN_CHANGE_LINES)
