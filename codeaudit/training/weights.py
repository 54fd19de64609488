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


def sample_weights(data: Dataset, chosen: Mask) -> Reals:
    """They sum to 1, and within each language the two classes weigh the same."""
    _, cohorts = np.unique(np.char.add(data.owners.astype(str), data.labels), return_inverse=True)
    commits = np.bincount(cohorts, data.kinds == Kind.COMMIT)[cohorts]
    weights = chosen / np.sqrt(np.maximum(commits, _FEW_COMMITS))
    weights *= np.array([_KIND_WEIGHTS[kind] for kind in Kind])[data.kinds]
    for language in np.unique(data.languages):
        its = data.languages == language
        half = weights[its].sum() / 2
        for members in (its & data.is_ai, its & ~data.is_ai):
            weights[members] *= half / (weights[members].sum() or 1)
    total: Reals = weights / weights.sum()
    return total


def weighted_groups(data: Dataset, chosen: Mask, seed: int) -> tuple[Ints, Reals]:
    """About a dozen groups of each chosen sample, which share the sample's weight."""
    counts = np.bincount(data.samples)[data.samples]
    drawn = np.random.default_rng(seed).random(len(counts)) * counts < _GROUPS_A_SAMPLE
    groups = np.flatnonzero(drawn & chosen[data.samples])
    samples, shares = data.samples[groups], np.sqrt(data.lines[groups])
    return groups, sample_weights(data, chosen)[samples] * shares / np.bincount(samples, shares)[
        samples
    ]
