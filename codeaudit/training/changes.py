"""The changes that pooling and thresholds are fitted on: samples, and commits joined or diluted."""

from collections.abc import Iterator

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from codeaudit.core.changes import MIN_CHANGE_LINES
from codeaudit.detection.lexicon import Reals
from codeaudit.detection.pooling import Scores
from codeaudit.languages.parsing import Ints
from codeaudit.plumbing.sequences import group_by
from codeaudit.training.corpus import Kind
from codeaudit.training.dataset import Dataset, Mask
from codeaudit.training.table import TODAY

# To a gate, a pull request or a push of many commits is one change. Few repositories have
# fifty commits of one kind, so those are drawn several times.
_JOINED_COMMITS = (3, 10, 50, 50, 50, 50)
_FILLERS = 5
_DILUTED_A_COHORT = 15


class Changes(Struct, frozen=True):
    scores: Scores
    group_samples: Ints
    samples: Ints
    """This is the sample that gives each change its label, owner and language."""
    commits: Ints
    kinds: NDArray[np.uint8]
    labels: NDArray[np.str_]
    is_diluted: Mask
    """A diluted change is its sample among old human commits of the same repository."""

    @property
    def lines(self) -> Reals:
        return self.scores.total(self.scores.lines)

    @property
    def is_commit(self) -> Mask:
        return np.asarray((self.kinds == Kind.COMMIT) & (self.commits == 1))

    @property
    def is_ai(self) -> Mask:
        return np.asarray(self.labels == "ai")

    @property
    def is_today(self) -> Mask:
        """Without any of today's human code, older code has to stand in for it."""
        today = np.isin(self.labels, TODAY)
        return today if today.any() else ~self.is_ai

    @property
    def telling(self) -> Mask:
        """A finding counts only in these groups: not in the human code around a diluted AI's."""
        counts = self.scores.counts
        is_own = self.group_samples == np.repeat(self.samples, counts)
        return np.asarray(is_own | ~np.repeat(self.is_diluted & self.is_ai, counts))

    def mean_over_commits(self, values: Reals) -> Reals:
        """`values` go by sample."""
        is_first = np.diff(self.group_samples, prepend=-1) != 0
        is_first[self.scores.starts] = True
        return self.scores.total(values[self.group_samples] * is_first) / self.commits


def make_changes(data: Dataset, logits: Reals, seed: int) -> Changes:
    judged = np.bincount(data.samples, data.lines, len(data.rows)) >= MIN_CHANGE_LINES
    judged &= data.is_certain
    commits = np.flatnonzero(judged & (data.kinds == Kind.COMMIT))
    cohorts = group_by(
        commits.tolist(), lambda at: (data.rows[at].repo, data.languages[at], data.labels[at])
    )
    draw = np.random.default_rng(seed)
    members = [[sample] for sample in np.flatnonzero(judged).tolist()]
    members += [its for cohort in cohorts.values() for its in _joined(cohort, draw)]
    samples, undiluted = [its[0] for its in members], len(members)
    for (repo, language, label), cohort in cohorts.items():
        fillers = cohorts.get((repo, language, "human"), [])
        if label != "human" and len(fillers) >= _FILLERS:
            for sample in draw.permutation(cohort)[:_DILUTED_A_COHORT]:
                mixed = [sample, *draw.choice(fillers, _FILLERS, replace=False)]
                members.append(draw.permutation(mixed).tolist())
                samples.append(sample)

    edges = np.searchsorted(data.samples, np.arange(len(data.rows) + 1)).tolist()
    parts = [np.concatenate([np.arange(*edges[at : at + 2]) for at in its]) for its in members]
    groups, starts = np.concatenate(parts), np.cumsum([0, *map(len, parts[:-1])])
    is_diluted = np.arange(len(members)) >= undiluted
    # A diluted change stands for one commit of mixed origin, and a joined one for a range.
    writers = data.samples[groups] * np.repeat(~is_diluted, list(map(len, parts)))
    return Changes(
        Scores(logits[groups], data.lines[groups], data.files[groups], starts, writers),
        data.samples[groups],
        np.array(samples),
        np.array([len(its) for its in members]),
        data.kinds[samples],
        data.labels[samples],
        is_diluted,
    )


def _joined(cohort: list[int], draw: np.random.Generator) -> Iterator[list[int]]:
    for size in _JOINED_COMMITS:
        order = draw.permutation(cohort).tolist()
        yield from (order[at : at + size] for at in range(0, len(order) - size + 1, size))
