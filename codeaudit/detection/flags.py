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
    reach, counts = pooling.reach(scores), scores.counts
    logits = np.maximum.reduceat(reach, scores.starts)
    # A flagged change has a finding in the part that gave it its score, at the least.
    deciding = np.where(reach == np.repeat(logits, counts), scores.logits[:, 0], -np.inf)
    is_best = deciding == np.repeat(np.maximum.reduceat(deciding, scores.starts), counts)
    logits[scores.total(scores.lines) < MIN_CHANGE_LINES] = np.nan
    # Where only a part flags a change, the rest of it may be human and meets a higher bar.
    bars = np.where(reach > thresholds.change, thresholds.group, thresholds.tree)
    strong = pooling.smoothed(scores) > bars
    return logits, (strong | is_best) & np.repeat(logits > thresholds.change, counts)


def flag_tree(scores: Scores, pooling: Pooling, bar: float) -> NDArray[np.bool_]:
    """In a tree each group stands for itself, so a file of mixed origin is not averaged away."""
    return (pooling.smoothed(scores) > bar) & (scores.lines >= MIN_CHANGE_LINES)
