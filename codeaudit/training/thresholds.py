"""Fit the pooling and set the thresholds, from scores of owners that the scorer never saw."""

from dataclasses import replace

import numpy as np
from sklearn.linear_model import LogisticRegression

from codeaudit.detection.calibration import OFFSET_SHARE
from codeaudit.detection.flags import flag_tree
from codeaudit.detection.header import FALSE_ALARM_RATES, Thresholds
from codeaudit.detection.lexicon import Reals
from codeaudit.detection.pooling import Pooling, Scores
from codeaudit.training.changes import Changes
from codeaudit.training.corpus import Kind
from codeaudit.training.dataset import Dataset, Mask
from codeaudit.training.weights import sample_weights

# The share of human changes that one group alone may flag by default. The pooled score
# flags most of these anyway.
_LONE_RATE = 0.007
_GROUP_RATE = 0.05
# Other owners are another draw, so thresholds aim below the promised rate.
_CHANGE_MARGIN = 0.9
_TREE_MARGIN = 0.4
_ENOUGH_CHANGES = 100
_ENOUGH_HISTORY = 40
_ENOUGH_LINES = 1_000
_FILE_LINES = 60
_SHAPE = Pooling(np.zeros(0), np.zeros(0), np.zeros(2))
_KNOTS = np.log(_SHAPE.size_knots)


def cut(values: Reals, rate: float, weights: Reals | None = None) -> float:
    """The lowest bar that at most this share of the values exceeds."""
    return float(np.quantile(values, 1 - rate, weights=weights, method="inverted_cdf"))


def fit_pooling(data: Dataset, changes: Changes) -> Pooling:
    used = changes.kinds != Kind.TREE_FILE
    weights = sample_weights(data, data.kinds != Kind.TREE_FILE)[changes.samples]
    regression = LogisticRegression(C=0.1, fit_intercept=False, solver="newton-cholesky")
    summary, is_ai = _SHAPE.summary(changes.scores), changes.labels == "ai"
    regression.fit(summary[used], is_ai[used], weights[used] / weights[used].mean())
    pooled = summary @ regression.coef_[0]

    as_written = np.isin(changes.kinds, (Kind.COMMIT, Kind.SHORT))
    old, recent = (as_written & (changes.labels == label) for label in ("human", "modern"))
    offsets = np.maximum(*(_size_offsets(pooled, changes, its) for its in (old, recent)))
    pooling = replace(_SHAPE, weights=regression.coef_[0], size_offsets=offsets)
    leads, populations = pooling.standing_out(changes.scores), _human_populations(changes)
    lead = _bar(leads, populations, _LONE_RATE)
    # The lone groups use up part of the rate, which moves the bar that they are tied to.
    logits = pooling.together(changes.scores)
    bar = _bar(np.where(leads > lead, logits.max(), logits), populations, 0.01)
    return replace(pooling, lone=np.array([lead, bar]))


def _size_offsets(pooled: Reals, changes: Changes, chosen: Mask) -> Reals:
    """How much higher than the commits among them the chosen changes reach, near each size."""
    offsets, commits = np.zeros(len(_KNOTS)), chosen & changes.is_commit
    for index, knot in enumerate(np.eye(len(_KNOTS))):
        nearness = np.interp(np.log(changes.lines[chosen]), _KNOTS, knot)
        if nearness.sum() >= _ENOUGH_CHANGES:
            offsets[index] = cut(pooled[chosen], 0.01, nearness) - cut(pooled[commits], 0.01)
    # A difference in style adds up with size, so a dip between two knots is noise.
    return np.maximum.accumulate(np.maximum(offsets, 0))


def _human_populations(changes: Changes, among: Mask | bool = True) -> list[Mask]:
    """The kinds of human-written change on each of which the promise must hold."""
    human = among & (changes.labels != "ai")
    populations = [
        human & changes.is_commit & (changes.labels == "human"),
        human & changes.is_commit & (changes.labels == "modern"),
        human & (changes.kinds == Kind.SHORT),
        human & (changes.commits == 10) & (changes.labels == "human"),
        human & (changes.commits == 10) & (changes.labels == "modern"),
        human & (changes.commits == 50),
    ]
    enough = [its for its in populations if its.sum() >= _ENOUGH_CHANGES]
    return enough or [human & changes.is_commit]


def _bar(logits: Reals, populations: list[Mask], rate: float) -> float:
    return max(cut(logits[its], rate * _CHANGE_MARGIN) for its in populations)


def _operating_point(
    logits: Reals, changes: Changes, rate: float, among: Mask | bool = True
) -> tuple[float, float, float]:
    """The bar, the highest rate of false alarms there, and the recall."""
    populations = _human_populations(changes, among)
    bar = _bar(logits, populations, rate)
    ai = among & changes.is_commit & (changes.labels == "ai")
    alarms = max(float(np.mean(logits[its] > bar)) for its in populations)
    return bar, alarms, float(np.mean(logits[ai] > bar))


def _calibrated(data: Dataset, changes: Changes, logits: Reals) -> tuple[Reals, Mask, float]:
    """Logits less each repository's offset, which changes have one, and the typical logit."""
    _, repos = np.unique(
        [data.rows[sample].repo for sample in changes.samples], return_inverse=True
    )
    old = changes.is_commit & (changes.labels == "human")
    counts = np.bincount(repos, old)
    has_history = (counts >= _ENOUGH_HISTORY)[repos]
    if not (has_history & changes.is_commit & (changes.labels == "ai")).any():
        return logits, np.ones(len(logits), bool), float(logits[changes.labels != "ai"].mean())
    means = np.bincount(repos, logits * old) / np.maximum(counts, 1)
    typical = float(means[counts >= _ENOUGH_HISTORY].mean())
    return logits - OFFSET_SHARE * (means[repos] - typical), has_history, typical


def set_thresholds(
    data: Dataset, group_logits: Reals, changes: Changes, pooling: Pooling
) -> tuple[tuple[Thresholds, ...], float]:
    """For each tolerated rate; and the typical logit that a calibration starts from."""
    logits = pooling.logits(changes.scores)
    centred, has_history, typical = _calibrated(data, changes, logits)
    groups = Scores(group_logits, data.lines, data.files, np.zeros(1, np.intp))
    smoothed, kinds, is_ai = (
        pooling.smoothed(groups),
        data.kinds[data.samples],
        data.is_ai[data.samples],
    )
    in_human_commit = ~is_ai & (kinds == Kind.COMMIT)
    in_tree = kinds == Kind.TREE_FILE if (kinds == Kind.TREE_FILE).any() else in_human_commit
    # Scattered edits are no guide to a tree, so its recall comes from files that gained much.
    gained = np.bincount(data.files, data.lines)[data.files]
    in_ai_commit = (
        is_ai & (kinds == Kind.COMMIT) & (gained >= min(_FILE_LINES, gained[is_ai].max()))
    )
    found = []
    for rate in FALSE_ALARM_RATES:
        change, false_alarms, recall = _operating_point(logits, changes, rate)
        calibrated = _operating_point(centred, changes, rate, has_history)
        tree = cut(smoothed[in_tree], rate * _TREE_MARGIN, data.lines[in_tree])
        flags = flag_tree(groups, pooling, tree)
        tree_alarms, tree_alarms_spread = _line_rate(data, flags, in_tree)
        tree_recall, tree_recall_spread = _line_rate(data, flags, in_ai_commit)
        found.append(
            Thresholds(
                tolerated=rate,
                change=change,
                group=min(tree, cut(smoothed[in_human_commit], _GROUP_RATE)),
                false_alarms=false_alarms,
                recall=recall,
                tree=tree,
                tree_false_alarms=tree_alarms,
                tree_recall=tree_recall,
                tree_false_alarms_spread=tree_alarms_spread,
                tree_recall_spread=tree_recall_spread,
                calibrated=calibrated[0],
                calibrated_false_alarms=calibrated[1],
                calibrated_recall=calibrated[2],
                recent_margin=_recent_margin(centred, changes, has_history),
            )
        )
    return tuple(found), typical


def _recent_margin(centred: Reals, changes: Changes, has_history: Mask) -> float:
    """Measured well inside the tails, which a few commits would otherwise decide."""
    old, recent = (
        centred[has_history & changes.is_commit & (changes.labels == label)]
        for label in ("human", "modern")
    )
    return max(0, cut(recent, 0.05) - cut(old, 0.05)) if len(old) and len(recent) else 0


def _line_rate(data: Dataset, flags: Mask, chosen: Mask) -> tuple[float, float]:
    """The share of lines flagged for the average owner, and its deviation between owners."""
    owners, lines = data.owners[data.samples[chosen]], data.lines[chosen]
    flagged, total = np.bincount(owners, lines * flags[chosen]), np.bincount(owners, lines)
    rates, weights = flagged / np.maximum(total, 1), np.minimum(total, _ENOUGH_LINES)
    mean = np.average(rates, weights=weights)
    return float(mean), float(np.sqrt(np.average((rates - mean) ** 2, weights=weights)))
