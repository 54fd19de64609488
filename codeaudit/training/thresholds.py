"""Set the thresholds, from scores of owners that the scorer never saw."""

import numpy as np
from msgspec.structs import replace

from codeaudit.detection.calibration import OFFSET_SHARE
from codeaudit.detection.flags import flag_changes, flag_tree
from codeaudit.detection.header import FALSE_ALARM_RATES, Thresholds
from codeaudit.detection.lexicon import Reals
from codeaudit.detection.pooling import Pooling, Scores
from codeaudit.languages.parsing import Ints
from codeaudit.training.changes import Changes
from codeaudit.training.corpus import Kind
from codeaudit.training.dataset import Dataset, Mask
from codeaudit.training.table import TODAY

DEFAULT_RATE = 0.01
ENOUGH_CHANGES = 100
SIZE_BANDS = (10, 40, 100, 300)
"""These are the fewest lines of each band of sizes for which recall is given."""

_GROUP_RATE = 0.1
# Other owners are another draw, so thresholds aim below the promised rate. Real commits get the
# wider margin: changes that are made of them repeat each stray one many times.
_COMMIT_MARGIN, _MADE_MARGIN = 0.8, 0.9
_TREE_MARGIN = 0.3
_ENOUGH_HISTORY = 20
_ENOUGH_LINES = 1_000
_FILE_LINES = 60
_QUOTED_RATES = (0.5, 0.2, 0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001, 0.0005, 0.0002)
_FEWEST_ABOVE = 5


def cut(values: Reals, rate: float, weights: Reals | None = None) -> float:
    """The lowest bar that at most this share of the values exceeds."""
    return float(np.quantile(values, 1 - rate, weights=weights, method="inverted_cdf"))


def _human_populations(changes: Changes, among: Mask | bool = True) -> list[tuple[Mask, float]]:
    """The kinds of human-written change on each of which the promise must hold, with margins."""
    commits, today = among & changes.is_commit, among & changes.is_today
    made = (
        changes.kinds == Kind.SHORT,
        changes.is_diluted,
        changes.commits == 10,
        changes.commits == 50,
    )
    populations = [
        *((commits & (changes.labels == label), _COMMIT_MARGIN) for label in ("human", *TODAY)),
        *((today & its, _MADE_MARGIN) for its in made),
    ]
    enough = [(its, margin) for its, margin in populations if its.sum() >= ENOUGH_CHANGES]
    return enough or [(commits & ~changes.is_ai, _COMMIT_MARGIN)]


def change_bar(logits: Reals, changes: Changes, rate: float, among: Mask | bool = True) -> float:
    populations = _human_populations(changes, among)
    return max(cut(logits[its], rate * margin) for its, margin in populations)


def _operating_point(
    code: Reals, support: Reals, changes: Changes, rate: float, among: Mask | bool = True
) -> tuple[float, float, float]:
    """The bar, the highest rate of false alarms there, and the recall.

    People's messages count against them, while an AI's code has to be found without its message.
    """
    logits = code + support
    bar = change_bar(logits, changes, rate, among)
    alarms = max(float(np.mean(logits[its] > bar)) for its, _ in _human_populations(changes, among))
    return bar, alarms, float(np.mean(code[among & changes.is_commit & changes.is_ai] > bar))


def _recall_by_size(code: Reals, changes: Changes, bar: float) -> tuple[tuple[int, float], ...]:
    ai = changes.is_commit & changes.is_ai
    bands, found = np.searchsorted(SIZE_BANDS, changes.lines[ai], "right") - 1, code[ai] > bar
    return tuple((SIZE_BANDS[it], float(found[bands == it].mean())) for it in np.unique(bands))


def human_logits(logits: Reals, changes: Changes) -> tuple[tuple[float, float], ...]:
    """The logits that today's human commits exceed at each rate that can be measured."""
    today = logits[changes.is_commit & changes.is_today]
    rates = (rate for rate in _QUOTED_RATES if rate * len(today) >= _FEWEST_ABOVE)
    return tuple((rate, cut(today, rate)) for rate in rates)


def _calibrated(data: Dataset, changes: Changes, logits: Reals) -> tuple[Reals, Mask, float]:
    """Logits less each repository's offset, which changes have one, and the typical logit."""
    _, repos = np.unique(
        [data.rows[sample].repo for sample in changes.samples], return_inverse=True
    )
    old = changes.is_commit & (changes.labels == "human")
    counts = np.bincount(repos, old)
    has_history = (counts >= _ENOUGH_HISTORY)[repos]
    if not (has_history & changes.is_commit & changes.is_ai).any():
        return logits, np.ones(len(logits), bool), float(logits[~changes.is_ai].mean())
    means = np.bincount(repos, logits * old) / np.maximum(counts, 1)
    typical = float(means[counts >= _ENOUGH_HISTORY].mean())
    return logits - OFFSET_SHARE * (means[repos] - typical), has_history, typical


def set_thresholds(
    data: Dataset,
    group_logits: Reals,
    changes: Changes,
    pooling: Pooling,
    code: Reals,
    support: Reals,
) -> tuple[tuple[Thresholds, ...], float]:
    """For each tolerated rate; and the typical logit that a calibration starts from.

    `code` holds the logit of each change, and `support` what its messages add.
    """
    centred, has_history, typical = _calibrated(data, changes, code)
    groups = Scores(group_logits, data.lines, data.files, np.zeros(1, np.intp))
    smoothed, owners = pooling.smoothed(groups), data.owners[data.samples]
    in_tree, in_human_commit, in_ai_file = _kinds_of_group(data)
    found = []
    for rate in FALSE_ALARM_RATES:
        change, false_alarms, recall = _operating_point(code, support, changes, rate)
        calibrated = _operating_point(centred, support, changes, rate, has_history)
        tree = cut(smoothed[in_tree], rate * _TREE_MARGIN, data.lines[in_tree])
        flags = flag_tree(groups, pooling, tree)
        tree_alarms, tree_alarms_spread = _line_rate(owners, data.lines * in_tree, flags)
        tree_recall, tree_recall_spread = _line_rate(owners, data.lines * in_ai_file, flags)
        thresholds = Thresholds(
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
            recall_by_size=_recall_by_size(code, changes, change),
        )
        found.append(_with_origin_rates(thresholds, data, changes, pooling, support))
    return tuple(found), typical


def _kinds_of_group(data: Dataset) -> tuple[Mask, Mask, Mask]:
    """The groups of human trees, of human commits, and of the files that an AI added much to."""
    kinds, is_ai = data.kinds[data.samples], data.is_ai[data.samples]
    in_commit = (kinds == Kind.COMMIT) & data.is_certain[data.samples]
    in_tree = kinds == Kind.TREE_FILE if (kinds == Kind.TREE_FILE).any() else in_commit & ~is_ai
    # Scattered edits are no guide to a tree, so its recall comes from files that gained much.
    gained = np.bincount(data.files, data.lines)[data.files]
    is_large = gained >= min(_FILE_LINES, gained[in_commit & is_ai].max())
    return in_tree, in_commit & ~is_ai, in_commit & is_ai & is_large


def _with_origin_rates(
    thresholds: Thresholds, data: Dataset, changes: Changes, pooling: Pooling, support: Reals
) -> Thresholds:
    """Add the shares of lines that are flagged when each is judged with its commit."""
    scores, owners = changes.scores, data.owners[changes.group_samples]
    code, flags = flag_changes(scores, pooling, thresholds)

    def in_commits(chosen: Mask) -> Mask:
        return np.repeat(chosen & changes.is_commit, scores.counts)

    supported = in_commits(code + support > thresholds.change)
    supported &= pooling.smoothed(scores) > thresholds.group
    alarms = _line_rate(owners, scores.lines * in_commits(changes.is_today), flags | supported)
    recall = _line_rate(owners, scores.lines * in_commits(changes.is_ai), flags)
    return replace(
        thresholds,
        origin_false_alarms=alarms[0],
        origin_false_alarms_spread=alarms[1],
        origin_recall=recall[0],
        origin_recall_spread=recall[1],
    )


def _recent_margin(centred: Reals, changes: Changes, has_history: Mask) -> float:
    """Measured well inside the tails, which a few commits would otherwise decide."""
    commits = has_history & changes.is_commit
    old, recent = (centred[commits & its] for its in (changes.labels == "human", changes.is_today))
    return max(0, cut(recent, 0.05) - cut(old, 0.05)) if len(old) and len(recent) else 0


def _line_rate(owners: Ints, lines: Reals, flags: Mask) -> tuple[float, float]:
    """The share of lines flagged for the average owner, and its deviation between owners."""
    flagged, total = np.bincount(owners, lines * flags), np.bincount(owners, lines)
    rates, weights = flagged / np.maximum(total, 1), np.minimum(total, _ENOUGH_LINES)
    mean = np.average(rates, weights=weights)
    return float(mean), float(np.sqrt(np.average((rates - mean) ** 2, weights=weights)))
