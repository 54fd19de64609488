"""From the scores of groups to the score of a change."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from codeaudit.detection.lexicon import Reals
from codeaudit.languages.parsing import Ints


class Scores(Struct, frozen=True):
    """The groups of one or more changes, in order."""

    logits: Reals
    """One row a group: its own logit, then each family's."""
    lines: Reals
    files: Ints
    """Equal for neighbours in one file."""
    starts: Ints
    """The first group of each change."""
    commits: Ints | None = None
    """Equal for the groups that one commit wrote, if that is known."""

    @classmethod
    def of(
        cls,
        changes: Sequence[Sequence[Sequence[tuple[object, int, list[float]]]]],
        commits: Sequence[str] = (),
    ) -> "Scores | None":
        """Each change lists the scored groups of its files. One without any is left out.

        `commits` names the commit of each group.
        """
        files = [groups for change in changes for groups in change]
        if not (rows := [group for groups in files for group in groups]):
            return None
        sizes = [size for change in changes if (size := sum(map(len, change)))]
        return cls(
            np.array([logits for _, _, logits in rows]),
            np.array([lines for _, lines, _ in rows], float),
            np.repeat(np.arange(len(files)), list(map(len, files))),
            np.cumsum([0, *sizes[:-1]]),
            np.unique(commits, return_inverse=True)[1] if any(commits) else None,
        )

    def total(self, values: Reals) -> Reals:
        return np.add.reduceat(values, self.starts)

    @property
    def counts(self) -> Ints:
        return np.diff(self.starts, append=len(self.lines))

    def best(self) -> Reals:
        return np.maximum.reduceat(self.logits[:, 0], self.starts)


class Pooling(Struct, frozen=True):
    """A format 1 model holds no field that has a default, so the defaults must never change."""

    weights: Reals
    """For the columns of `summary`."""
    size_offsets: Reals
    """At each of `size_knots`: they keep changes of any size within the false-alarm rate."""
    lone: Reals
    """The lead at which one group flags its change by default, and the logit that it then gives."""
    size_knots: Sequence[float] = (14, 30, 65, 150, 400, 1500)
    typical_lines: float = 100
    largest_lines: float = 3_000
    neighbour_weight: float = 0.35
    contrast: float = 0.7
    rest_prior: float = 10
    few_groups: float = 20
    """With fewer groups than this, the pooled score already sees each one."""
    allowance: float = 2.5
    short_group_penalty: Sequence[Sequence[float]] = ((20, 35), (3, 0))
    """Lines, then logits. Most groups are short, so most stray high scores are too."""
    lone_fall: float = 3
    """Below its bar a lone group soon stops counting, and the score is the pooled one."""
    run_groups: Sequence[int] = ()
    """Runs of this many groups are pooled on their own too, and then so is each file and commit."""
    part_allowance: Sequence[float] = (0, 0)
    """The logits taken off such a part, and again for each doubling of `small_change_lines`.

    A commit loses only the latter, for each doubling of the number of commits.
    """
    small_change_lines: float = 300
    fewest_part_lines: float = 20
    """Most parts are short, so most stray high scores are too."""

    def smoothed(self, scores: Scores) -> Reals:
        """Each group's logit, drawn towards its two neighbours in the file."""
        own, weights = scores.logits[:, 0], np.sqrt(scores.lines)
        joined = (scores.files[1:] == scores.files[:-1]) * self.neighbour_weight

        def with_neighbours(values: Reals) -> Reals:
            summed = values.copy()
            summed[1:] += joined * values[:-1]
            summed[:-1] += joined * values[1:]
            return summed

        return with_neighbours(own * weights) / with_neighbours(weights)

    def summary(self, scores: Scores) -> Reals:
        """One row a change: means, extremes and spread, alone and times the change's size."""
        own, weights = scores.logits[:, 0], np.sqrt(scores.lines)
        total = scores.total(weights)
        means = scores.total(scores.logits * weights[:, None]) / total[:, None]
        spread = np.sqrt(np.maximum(scores.total(own**2 * weights) / total - means[:, 0] ** 2, 0))
        soft_top = np.log(scores.total(np.exp(own) * weights) / total)
        figures = np.column_stack([means, spread, soft_top, np.ones(len(total))])
        lines = np.minimum(scores.total(scores.lines), self.largest_lines)
        return np.column_stack([figures, figures * np.log(lines / self.typical_lines)[:, None]])

    def standing_out(self, scores: Scores) -> Reals:
        """How far a change's best group rises above the rest, and above chance among so many."""
        own, weights, counts = scores.logits[:, 0], np.sqrt(scores.lines), scores.counts
        rest = np.repeat(scores.total(own * weights), counts) - own * weights
        rest /= np.repeat(scores.total(weights), counts) - weights + self.rest_prior
        lines, penalties = self.short_group_penalty
        leads = own - self.contrast * rest - np.interp(scores.lines, lines, penalties)
        allowance = self.allowance * np.log(np.maximum(counts / self.few_groups, 1))
        lead: Reals = np.maximum.reduceat(leads, scores.starts) - allowance
        return lead

    def together(self, scores: Scores) -> Reals:
        sizes = np.log(scores.total(scores.lines))
        offsets = np.interp(sizes, np.log(self.size_knots), self.size_offsets)
        pooled: Reals = (self.summary(scores) * self.weights).sum(axis=1) - offsets
        return pooled

    def alone(self, scores: Scores) -> Reals:
        excess = self.standing_out(scores) - self.lone[0]
        logits: Reals = self.lone[1] + np.minimum(excess, self.lone_fall * excess)
        return logits

    def of_parts(self, scores: Scores) -> Reals:
        """For each group, the highest logit of its file and of the runs that hold it."""
        counts, highest = scores.counts, np.full(len(scores.lines), -np.inf)
        places = np.arange(len(scores.lines)) - np.repeat(scores.starts, counts)
        cuts = [np.diff(scores.files, prepend=-1) != 0] if self.run_groups else []
        for width in self.run_groups:
            # Runs overlap by half, so that no stretch of code is only ever cut in two.
            cuts += [places % width == at for at in {0, width // 2} if at < counts.max()]
        for cut in cuts:
            parts = replace(scores, starts=np.flatnonzero(cut | (places == 0)))
            np.maximum(highest, self._as_parts(parts), out=highest)
        return highest

    def of_commits(self, scores: Scores) -> Reals:
        """For each group, the logit of all that its commit wrote, less the allowance."""
        logits = np.full(len(scores.lines), -np.inf)
        if scores.commits is None or not self.run_groups:
            return logits
        changes = np.repeat(np.arange(len(scores.starts)), scores.counts)
        order = np.lexsort((scores.commits, changes))
        is_first = np.diff(scores.commits[order], prepend=-1) != 0
        is_first[scores.starts] = True
        parts = Scores(
            scores.logits[order], scores.lines[order], scores.files[order], np.flatnonzero(is_first)
        )
        logits[order] = self._as_parts(parts)
        doublings = np.log2(np.bincount(changes, is_first))
        allowed: Reals = logits - self.part_allowance[1] * doublings[changes]
        return allowed

    def _as_parts(self, parts: Scores) -> Reals:
        too_small = parts.total(parts.lines) < self.fewest_part_lines
        return np.repeat(np.where(too_small, -np.inf, self.together(parts)), parts.counts)

    def allowances(self, lines: Reals) -> Reals:
        """The more lines a change has, the more of its parts could score high by chance."""
        always, each_doubling = self.part_allowance
        return always + each_doubling * np.log2(np.maximum(lines / self.small_change_lines, 1))

    def reach(self, scores: Scores) -> Reals:
        """For each group, the highest logit of its change and of any part of it that holds it.

        So human code beside an AI's does not hide it.
        """
        counts = scores.counts
        is_best = scores.logits[:, 0] == np.repeat(scores.best(), counts)
        alone = np.where(is_best, np.repeat(self.alone(scores), counts), -np.inf)
        allowances = np.repeat(self.allowances(scores.total(scores.lines)), counts)
        together = np.repeat(self.together(scores), counts)
        parts = [self.of_parts(scores) - allowances, self.of_commits(scores)]
        reach: Reals = np.max([together, alone, *parts], axis=0)
        return reach
