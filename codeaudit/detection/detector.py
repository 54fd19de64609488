"""Score changes through the cache, apply the thresholds, and gather the evidence.

Numpy and the parsers are imported only once there is code to score.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from codeaudit.core.changes import Change, FileChange, Skipped, SkipReason, to_lines
from codeaudit.core.errors import CodeauditError
from codeaudit.core.findings import Evidence, Group, Rarity, Status
from codeaudit.core.results import ErrorRates
from codeaudit.detection.calibration import Calibration
from codeaudit.detection.header import ModelFile, Thresholds
from codeaudit.detection.rarity import rarity
from codeaudit.languages.registry import LANGUAGES
from codeaudit.plumbing.sequences import batches
from codeaudit.plumbing.text import split_lines
from codeaudit.plumbing.workers import run_jobs

if TYPE_CHECKING:
    from codeaudit.detection.scorer import ScoredGroup, Scorer

Item = TypeVar("Item")
Value = TypeVar("Value")

# Less text than this does not repay a worker process.
_JOB_CHARACTERS = 1_000_000
# Less than this is scored in about the time that it takes to open the cache.
_CACHED_CHARACTERS = 50_000
_EXCERPT_LINES = 6
_EXCERPT_COLUMNS = 240


class Assessment(Struct, frozen=True):
    """What the code alone says about a change."""

    files: list[list[Group]]
    """These are the groups of each file, in the order of the change."""
    skipped: list[Skipped]
    score: float | None = None

    @property
    def groups(self) -> list[Group]:
        return [group for groups in self.files for group in groups]

    @property
    def lines(self) -> int:
        return sum(group.lines for group in self.groups)

    @property
    def flagged(self) -> bool:
        return any(group.flagged for group in self.groups)


class Detector(Struct, frozen=True):
    """It is cheap to build and to send to a worker, which loads the model on first use."""

    model: ModelFile
    thresholds: Thresholds
    offset: float = 0.0
    """A calibration takes this logit off the score of each change."""
    jobs: int = 1
    cache: bool = False
    local_rates: ErrorRates | None = None
    """A calibration measured these for changes, on the repository's own history."""
    explains: bool = True
    """Without this, the evidence for a finding has no reasons."""

    @classmethod
    def of(cls, model: ModelFile, false_alarm_rate: float = 0.01) -> "Detector":
        return cls(model, model.header.thresholds_at(false_alarm_rate))

    @property
    def identity(self) -> str:
        """This names all that decides a result, for the keys of the cache."""
        return f"{self.model.digest} {self.thresholds}"

    def calibrated(self, calibration: Calibration | None) -> "Detector":
        """Start again from the model's own thresholds, and apply a calibration fitted to it."""
        standard = self.model.header.thresholds_at(self.thresholds.tolerated)
        if not calibration:
            return replace(self, thresholds=standard, offset=0.0, local_rates=None)
        thresholds, rates = calibration.apply(standard), calibration.rates(standard)
        return replace(self, thresholds=thresholds, offset=calibration.offset, local_rates=rates)

    def rates(self, as_tree: bool = False) -> ErrorRates:
        return (
            self.local_rates if self.local_rates and not as_tree else self.thresholds.rates(as_tree)
        )

    def rarity(self, score: float | None) -> Rarity | None:
        """Say how unusual the score of a flagged change is."""
        if score is None:
            return None
        return rarity(self.model.header, self.thresholds, logit(score) + self.offset)

    def try_out(self) -> None:
        """Fail now if the model cannot run, and not at somebody's next commit."""
        files = [FileChange.whole("", name, "x\n" * 20) for name in LANGUAGES]
        try:
            replace(self, cache=False).assess([Change(files)])
        except (IndexError, ValueError) as error:
            raise CodeauditError(f"{self.model.name} is damaged: {error}") from error

    def assess(
        self, changes: Sequence[Change], as_tree: bool = False, with_evidence: bool = True
    ) -> list[Assessment]:
        """`as_tree` keeps an audit's promise about lines, in place of the one about changes."""
        files = [file for change in changes for file in change.files if self.knows(file)]
        if not files:
            return [self._assemble(change, {}, None) for change in changes]
        from codeaudit.detection.scorer import ScoredGroup, Scorer

        scorer = Scorer(self.model)
        computed = self._compute(
            scorer.score, files, lambda file: (file, file.added), list[ScoredGroup] | None
        )
        scored = dict(zip(files, computed, strict=True))
        judged = list(self._flag(changes, scored, as_tree))
        if with_evidence:
            explained = iter(
                self._explain(scorer, [p for by_file, _ in judged for p in by_file.items()])
            )
            judged = [
                ({file: next(explained) for file in by_file}, score) for by_file, score in judged
            ]
        return [
            self._assemble(change, by_file, score)
            for change, (by_file, score) in zip(changes, judged, strict=True)
        ]

    def knows(self, file: FileChange) -> bool:
        return LANGUAGES[file.language].family in self.model.header.families

    def _assemble(
        self, change: Change, groups: dict[FileChange, list[Group]], score: float | None
    ) -> Assessment:
        skipped = [
            Skipped(file.path, SkipReason.TOO_DEEP if self.knows(file) else SkipReason.UNSUPPORTED)
            for file in change.files
            if file not in groups
        ]
        files = [groups.get(file, []) for file in change.files]
        return Assessment(files, [*change.skipped, *skipped], score)

    def _flag(
        self,
        changes: Sequence[Change],
        scored: dict[FileChange, "list[ScoredGroup] | None"],
        as_tree: bool,
    ) -> Iterator[tuple[dict[FileChange, list[Group]], float | None]]:
        """Yield the groups of each change by file, and its score."""
        from codeaudit.detection.flags import flag_changes, flag_tree
        from codeaudit.detection.model import load_model
        from codeaudit.detection.pooling import Scores

        listed = [
            [(f, its) for f in c.files if (its := scored.get(f)) is not None] for c in changes
        ]
        logits: Iterator[float] = iter(())
        flags: Iterator[bool] = iter(())
        commits = [it for files in listed for pair in files for it in _main_commits(*pair)]
        if scores := Scores.of([[groups for _, groups in files] for files in listed], commits):
            pooling = load_model(self.model).pooling
            pooled, marks = flag_changes(scores, pooling, self.thresholds)
            marks = flag_tree(scores, pooling, self.thresholds.tree) if as_tree else marks
            logits, flags = iter(pooled.tolist()), iter(marks.tolist())
        for files in listed:
            groups = {
                file: [_group(file, its, next(flags)) for its in rows] for file, rows in files
            }
            own = next(logits) if any(groups.values()) else math.nan
            yield groups, None if math.isnan(own) else probability(own - self.offset)

    def _explain(
        self, scorer: "Scorer", files: list[tuple[FileChange, list[Group]]]
    ) -> Iterator[list[Group]]:
        """Yield the groups of each file again, the flagged ones with their evidence."""
        choices = [(file, [g.ranges for g in groups if g.flagged]) for file, groups in files]
        wanted = [choice for choice in choices if choice[1] and self.explains]
        computed = self._compute(
            scorer.explain, wanted, lambda choice: choice, list[tuple[str, ...]]
        )
        reasons = (its for of_file in computed for its in of_file)
        for (file, groups), (_, flagged) in zip(files, choices, strict=True):
            lines = split_lines(file.text) if flagged else []
            yield [
                with_evidence_from(g, lines, next(reasons, ())) if g.flagged else g for g in groups
            ]

    def _compute(
        self,
        work: Callable[[list[Item]], Sequence[Value]],
        items: list[Item],
        inputs: Callable[[Item], tuple[FileChange, object]],
        kind: Any,
    ) -> list[Value]:
        """Get each value from the cache or a worker. `inputs` gives all that `work` reads."""

        def size(item: Item) -> int:
            return len(inputs(item)[0].text)

        def compute(missing: list[Item]) -> Iterator[Value]:
            jobs = list(batches(missing, size, _JOB_CHARACTERS))
            return (value for values in run_jobs(work, jobs, self.jobs) for value in values)

        if sum(map(size, items)) < _CACHED_CHARACTERS:
            return list(compute(items))
        from codeaudit.plumbing.cache import Cache, cache_key

        def key(item: Item) -> bytes:
            file, lines = inputs(item)
            return cache_key(
                self.model.digest, work.__name__, file.language, repr(lines), file.text
            )

        return Cache(self.cache).map(compute, items, key, kind)


def probability(logit: float) -> float:
    return 1 / (1 + math.exp(min(-logit, 700)))


def logit(score: float) -> float:
    return math.log(max(score, 1e-15) / max(1 - score, 1e-15))


def _main_commits(file: FileChange, groups: "list[ScoredGroup]") -> list[str]:
    """For each group, name the commit that wrote most of it. The name is empty if none is known."""
    if not file.commits:
        return [""] * len(groups)
    commit_of = {line: commit for lines, commit in file.commits for line in to_lines([lines])}
    votes = (Counter(commit_of.get(n, "") for n in to_lines(ranges)) for ranges, _, _ in groups)
    return [counts.most_common(1)[0][0] for counts in votes]


def _group(file: FileChange, scored: "ScoredGroup", flagged: bool) -> Group:
    ranges, lines, logits = scored
    status = Status.UNDECLARED if flagged else Status.CLEAR
    return Group(file.path, file.language, ranges, lines, probability(logits[0]), flagged, status)


def with_evidence_from(group: Group, lines: list[str], reasons: tuple[str, ...]) -> Group:
    import hashlib

    code = "".join("".join(lines[number - 1].split()) for number in to_lines(group.ranges))
    first, last = region = max(group.ranges, key=lambda span: span[1] - span[0])
    shown = islice(lines[first - 1 : last], _EXCERPT_LINES)
    evidence = Evidence(
        fingerprint=hashlib.sha256(code.encode()).hexdigest()[:32],
        region=region,
        end_column=len(lines[last - 1]) + 1,
        excerpt=tuple(line[:_EXCERPT_COLUMNS] for line in shown),
        reasons=reasons,
    )
    return replace(group, evidence=evidence)
