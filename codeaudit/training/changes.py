"""The changes that pooling and thresholds are fitted on: samples, and runs of commits joined."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from codeaudit.core.changes import MIN_CHANGE_LINES
from codeaudit.detection.lexicon import Reals
from codeaudit.detection.pooling import Scores
from codeaudit.languages.parsing import Ints
from codeaudit.training.corpus import Kind
from codeaudit.training.dataset import Dataset, Mask

# To a gate, a pull request or a push of many commits is one change.
_JOINED_COMMITS = (3, 10, 10, 50)


@dataclass(frozen=True, slots=True)
class Changes:
    scores: Scores
    samples: Ints
    """Each change's first sample, which gives its label, owner and language."""
    commits: Ints
    kinds: NDArray[np.uint8]
    labels: NDArray[np.str_]

    @property
    def lines(self) -> Reals:
        return self.scores.total(self.scores.lines)

    @property
    def is_commit(self) -> Mask:
        return np.asarray((self.kinds == Kind.COMMIT) & (self.commits == 1))


def make_changes(data: Dataset, logits: Reals, seed: int) -> Changes:
    edges = np.searchsorted(data.samples, np.arange(len(data.rows) + 1))
    judged = np.bincount(data.samples, data.lines, len(data.rows)) >= MIN_CHANGE_LINES
    members = [[sample] for sample in np.flatnonzero(judged).tolist()]
    cohorts: dict[tuple[str, str, str], list[int]] = {}
    for sample in np.flatnonzero(judged & (data.kinds == Kind.COMMIT)).tolist():
        row = data.rows[sample]
        cohorts.setdefault((row.repo, row.language, row.label), []).append(sample)
    draw = np.random.default_rng(seed)
    for cohort in cohorts.values():
        for size in _JOINED_COMMITS:
            order = draw.permutation(cohort).tolist()
            members += [order[at : at + size] for at in range(0, len(order) - size + 1, size)]

    parts = [[np.arange(edges[sample], edges[sample + 1]) for sample in its] for its in members]
    groups = np.concatenate([part for its in parts for part in its])
    starts = np.cumsum([0, *(sum(map(len, its)) for its in parts[:-1])])
    samples = np.array([its[0] for its in members])
    return Changes(
        Scores(logits[groups], data.lines[groups], data.files[groups], starts),
        samples,
        np.array([len(its) for its in members]),
        data.kinds[samples],
        data.labels[samples],
    )
