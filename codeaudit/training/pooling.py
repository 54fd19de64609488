"""Fit how groups are pooled into a change's score, on scores of owners the scorer never saw."""

from functools import cache
from itertools import product

import numpy as np
from msgspec.structs import replace
from sklearn.linear_model import LogisticRegression

from codeaudit.detection.lexicon import Reals
from codeaudit.detection.pooling import Pooling
from codeaudit.training.changes import Changes
from codeaudit.training.corpus import Kind
from codeaudit.training.dataset import Dataset, Mask
from codeaudit.training.thresholds import DEFAULT_RATE, ENOUGH_CHANGES, change_bar, cut
from codeaudit.training.weights import sample_weights

# One group alone strays too often to be a part, unless it is all that its file gained.
_RUN_GROUPS = (2, 4, 8, 16, 32)
_ALWAYS, _EACH_DOUBLING = np.arange(1, 6.1, 0.25), np.arange(0.5, 2.6, 0.25)
# Otherwise a change without comments would be taken for human on that alone.
_STRIPPED_WEIGHT = 6
# In choosing the allowance, finding a diluted commit is worth this much of finding a plain one.
_DILUTED_WORTH = 0.3
# No group leads by this much: parts take the place of the rule for a lone group.
_NEVER = 1e3


def fit_pooling(data: Dataset, changes: Changes) -> Pooling:
    pooling = Pooling(np.zeros(0), np.zeros(0), np.array([_NEVER, 0]), run_groups=_RUN_GROUPS)
    used = (changes.kinds != Kind.TREE_FILE) & ~changes.is_diluted
    weights = sample_weights(data, data.kinds != Kind.TREE_FILE)[changes.samples][used]
    weights *= np.where(changes.kinds[used] == Kind.STRIPPED, _STRIPPED_WEIGHT, 1)
    regression = LogisticRegression(C=0.1, fit_intercept=False, solver="newton-cholesky")
    summary = pooling.summary(changes.scores)
    regression.fit(summary[used], changes.is_ai[used], weights / weights.mean())
    pooled = summary @ regression.coef_[0]
    as_written = used & np.isin(changes.kinds, (Kind.COMMIT, Kind.SHORT))
    offsets = _size_offsets(pooling, pooled, changes, as_written & changes.is_today)
    pooling = replace(pooling, weights=regression.coef_[0], size_offsets=offsets)
    return replace(pooling, part_allowance=_part_allowance(pooling, changes))


def _size_offsets(pooling: Pooling, pooled: Reals, changes: Changes, chosen: Mask) -> Reals:
    """How much higher than the commits among them the chosen changes reach, near each size."""
    knots = np.log(pooling.size_knots)
    offsets, commits = np.zeros(len(knots)), pooled[chosen & changes.is_commit]
    for index, knot in enumerate(np.eye(len(knots))):
        nearness = np.interp(np.log(changes.lines[chosen]), knots, knot)
        if nearness.sum() >= ENOUGH_CHANGES:
            reached = cut(pooled[chosen], DEFAULT_RATE, nearness)
            offsets[index] = reached - cut(commits, DEFAULT_RATE)
    # A difference in style adds up with size, so a dip between two knots is noise.
    return np.maximum.accumulate(np.maximum(offsets, 0))


def _part_allowance(pooling: Pooling, changes: Changes) -> tuple[float, float]:
    """The allowance that finds the most, once the bar has risen to keep the promise."""
    scores, lines = changes.scores, changes.lines
    together = pooling.together(scores)
    best = np.maximum.reduceat(pooling.of_parts(scores), scores.starts)
    plain, diluted = (changes.is_ai & its for its in (changes.is_commit, changes.is_diluted))
    worth = plain / plain.sum() + _DILUTED_WORTH * diluted / max(diluted.sum(), 1)

    @cache
    def by_commits(each_doubling: float) -> Reals:
        logits = replace(pooling, part_allowance=(0, each_doubling)).of_commits(scores)
        return np.maximum.reduceat(logits, scores.starts)

    def found(allowance: tuple[float, float]) -> float:
        allowed = best - replace(pooling, part_allowance=allowance).allowances(lines)
        logits = np.max([together, allowed, by_commits(allowance[1])], axis=0)
        return float(worth @ (logits > change_bar(logits, changes, DEFAULT_RATE)))

    # Of equals the first wins, so the largest allowance comes first.
    return max(product(_ALWAYS[::-1].tolist(), _EACH_DOUBLING[::-1].tolist()), key=found)
