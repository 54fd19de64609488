"""From the scores of groups to the score of a change."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from codeaudit.detection.lexicon import Reals
from codeaudit.languages.parsing import Ints

SIZE_KNOTS = np.log([14, 30, 65, 150, 400, 1500])
_NEIGHBOUR_WEIGHT = 0.35
_CONTRAST = 0.7
_REST_PRIOR = 10
# With fewer groups than this, the pooled score already sees each one.
_FEW_GROUPS = 20
_ALLOWANCE = 2.5
# Most groups are short, so most stray high scores are too. Lines, then logits.
_SHORT_GROUP_PENALTY = ((20, 35), (3, 0))
# Below its bar a lone group soon stops counting, and the score is the pooled one.
_LONE_FALL = 3
_TYPICAL_LINES = 100
_LARGEST_LINES = 3_000


@dataclass(frozen=True, slots=True)
class Scores:
    """The groups of one or more changes, in order."""

    logits: Reals
    """One row a group: its own logit, then each family's."""
    lines: Reals
    files: Ints
    """Equal for neighbours in one file."""
    starts: Ints
    """The first group of each change."""

    @classmethod
    def of(
        cls, changes: Sequence[Sequence[Sequence[tuple[object, int, list[float]]]]]
    ) -> "Scores | None":
        """Each change lists the scored groups of its files. One without any is left out."""
        files = [groups for change in changes for groups in change]
        if not (rows := [group for groups in files for group in groups]):
            return None
        sizes = [size for change in changes if (size := sum(map(len, change)))]
        return cls(
            np.array([logits for _, _, logits in rows]),
            np.array([lines for _, lines, _ in rows], float),
            np.repeat(np.arange(len(files)), list(map(len, files))),
            np.cumsum([0, *sizes[:-1]]),
        )

    def total(self, values: Reals) -> Reals:
        return np.add.reduceat(values, self.starts)

    @property
    def counts(self) -> Ints:
        return np.diff(self.starts, append=len(self.lines))

    def smoothed(self) -> Reals:
        """Each group's logit, drawn towards its two neighbours in the file."""
        own = self.logits[:, 0]
        weights = np.sqrt(self.lines)
        joined = (self.files[1:] == self.files[:-1]) * _NEIGHBOUR_WEIGHT

        def with_neighbours(values: Reals) -> Reals:
            summed = values.copy()
            summed[1:] += joined * values[:-1]
            summed[:-1] += joined * values[1:]
            return summed

        return with_neighbours(own * weights) / with_neighbours(weights)

    def summary(self) -> Reals:
        """One row a change: means, extremes and spread, alone and times the change's size."""
        own, weights = self.logits[:, 0], np.sqrt(self.lines)
        total = self.total(weights)
        means = self.total(self.logits * weights[:, None]) / total[:, None]
        spread = np.sqrt(np.maximum(self.total(own**2 * weights) / total - means[:, 0] ** 2, 0))
        soft_top = np.log(self.total(np.exp(own) * weights) / total)
        figures = np.column_stack([means, spread, soft_top, np.ones(len(total))])
        size = np.log(np.minimum(self.total(self.lines), _LARGEST_LINES) / _TYPICAL_LINES)
        return np.column_stack([figures, figures * size[:, None]])

    def best(self) -> Reals:
        return np.maximum.reduceat(self.logits[:, 0], self.starts)

    def standing_out(self) -> Reals:
        """How far a change's best group rises above the rest, and above chance among so many."""
        own, weights, counts = self.logits[:, 0], np.sqrt(self.lines), self.counts
        rest = np.repeat(self.total(own * weights), counts) - own * weights
        rest /= np.repeat(self.total(weights), counts) - weights + _REST_PRIOR
        leads = own - _CONTRAST * rest - np.interp(self.lines, *_SHORT_GROUP_PENALTY)
        allowance = _ALLOWANCE * np.log(np.maximum(counts / _FEW_GROUPS, 1))
        lead: Reals = np.maximum.reduceat(leads, self.starts) - allowance
        return lead


@dataclass(frozen=True, slots=True)
class Pooling:
    weights: Reals
    """For the columns of `Scores.summary`."""
    size_offsets: Reals
    """At each of `SIZE_KNOTS`: they keep changes of any size within the false-alarm rate."""
    lone: Reals
    """The lead at which one group flags its change by default, and the logit that it then gives."""

    def together(self, scores: Scores) -> Reals:
        offsets = np.interp(np.log(scores.total(scores.lines)), SIZE_KNOTS, self.size_offsets)
        pooled: Reals = (scores.summary() * self.weights).sum(axis=1) - offsets
        return pooled

    def alone(self, scores: Scores) -> Reals:
        excess = scores.standing_out() - self.lone[0]
        logits: Reals = self.lone[1] + np.minimum(excess, _LONE_FALL * excess)
        return logits

    def logits(self, scores: Scores) -> Reals:
        return np.maximum(self.together(scores), self.alone(scores))
