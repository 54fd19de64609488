"""How much each sample counts, so that no owner, class or language outvotes the rest."""

import numpy as np

from codeaudit.detection.lexicon import Reals
from codeaudit.languages.parsing import Ints
from codeaudit.training.corpus import Kind
from codeaudit.training.dataset import Dataset, Mask

_KIND_WEIGHTS = {
    Kind.COMMIT: 1,
    Kind.SHORT: 0.2,
    Kind.STRIPPED: 0.5,
    Kind.RENAMED: 0.5,
    Kind.TREE_FILE: 0.5,
}
_GROUPS_A_SAMPLE = 12
_FEW_COMMITS = 10
_ENOUGH_LINES = 300
_SIZE_POWER = 0.5


def sample_weights(data: Dataset, chosen: Mask) -> Reals:
    """They sum to 1, and within each language the two classes weigh the same."""
    _, cohorts = np.unique(np.char.add(data.owners.astype(str), data.labels), return_inverse=True)
    commits = np.bincount(cohorts, data.kinds == Kind.COMMIT)[cohorts]
    weights = chosen / np.sqrt(np.maximum(commits, _FEW_COMMITS))
    weights *= np.array([_KIND_WEIGHTS[kind] for kind in Kind])[data.kinds]
    sizes = np.bincount(data.samples, data.lines, len(data.rows))
    weights *= np.minimum(sizes, _ENOUGH_LINES) ** _SIZE_POWER
    for language in np.unique(data.languages):
        its = data.languages == language
        half = weights[its].sum() / 2
        for members in (its & data.is_ai, its & ~data.is_ai):
            weights[members] *= half / (weights[members].sum() or 1)
    total: Reals = weights / weights.sum()
    return total


def drawn_groups(data: Dataset, seed: int) -> Ints:
    """About a dozen groups of each sample."""
    counts = np.bincount(data.samples)[data.samples]
    draws = np.random.default_rng(seed).random(len(counts))
    return np.flatnonzero(draws * counts < _GROUPS_A_SAMPLE)


def group_weights(data: Dataset, groups: Ints, held_out: int) -> Reals:
    """The groups of a sample share its weight. Those of the held-out fold get none."""
    samples, shares = data.samples[groups], np.sqrt(data.lines[groups])
    weights = sample_weights(data, np.asarray(data.folds != held_out))
    return weights[samples] * shares / np.bincount(samples, shares)[samples]
