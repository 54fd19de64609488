"""Changes in, results out: score through the cache, apply the thresholds, gather evidence.

Numpy and the parsers are imported only once there is code to score.
"""

import hashlib
import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from codeaudit.config.settings import Settings
from codeaudit.core.changes import Change, FileChange, Skipped, SkipReason, to_lines
from codeaudit.core.results import ChangeResult, Evidence, Group, Report, Status
from codeaudit.detection.calibration import CALIBRATION_FILE
from codeaudit.detection.header import bundled_model, read_header
from codeaudit.languages.registry import LANGUAGES
from codeaudit.plumbing.text import split_lines
from codeaudit.plumbing.workers import run_jobs

if TYPE_CHECKING:
    from codeaudit.detection.pooling import Scores

Item = TypeVar("Item")

# Less text than this does not repay a worker process.
_JOB_CHARACTERS = 1_000_000
_EXCERPT_LINES = 6
_EXCERPT_COLUMNS = 240


class Scanner:
    """Cheap to build and to send to a worker: each process loads the model once, on first use."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.model_path = settings.model or bundled_model()
        self.header = read_header(self.model_path)
        # Any model can claim the bundled one's id, and must not write its cache entries.
        self.cache_id = _digest(settings.model) if settings.model else self.header.id
        self.thresholds = self.header.thresholds_at(settings.false_alarm_rate)
        self._offset = 0.0
        self._notices = []
        if (calibration := settings.calibration) and calibration.model == self.header.id:
            self.thresholds, self._offset = calibration.apply(self.thresholds), calibration.offset
        elif calibration:
            self._notices.append(
                f"{CALIBRATION_FILE} fits another model, so the standard thresholds apply: run "
                "`codeaudit calibrate` again."
            )

    def report(self, command: str, changes: list[ChangeResult]) -> Report:
        return Report(
            command, self.header.id, self.thresholds.rates, changes, notices=[*self._notices]
        )

    def judge(
        self, changes: Sequence[Change], as_tree: bool = False, with_evidence: bool = True
    ) -> list[ChangeResult]:
        """`as_tree` keeps an audit's promise about lines, in place of the one about changes."""
        results, sources, scores = self.score(changes)
        if scores is None:
            return results
        from codeaudit.detection.flags import flag_changes, flag_tree
        from codeaudit.detection.model import load_model

        logits, flags = flag_changes(scores, load_model(self.model_path).pooling, self.thresholds)
        if as_tree:
            flags = flag_tree(scores, self.thresholds)
        judged = [result for result in results if result.groups]
        groups = [group for result in judged for group in result.groups]
        flagged = [(sources[scores.files[at]], groups[at]) for at in flags.nonzero()[0]]
        for _, group in flagged:
            group.flagged, group.status = True, Status.UNDECLARED
        if with_evidence:
            self._add_evidence(flagged)
        for result, pooled in zip(judged, logits.tolist(), strict=True):
            result.score = None if math.isnan(pooled) else probability(pooled - self._offset)
            result.flagged = any(group.flagged for group in result.groups)
        return results

    def score(
        self, changes: Sequence[Change]
    ) -> tuple[list[ChangeResult], list[FileChange], "Scores | None"]:
        """Results with nothing flagged yet, the files scored, and the logits of all groups."""
        results = [ChangeResult(skipped=list(change.skipped)) for change in changes]
        files = []
        for change, result in zip(changes, results, strict=True):
            for place, file in enumerate(change.files):
                if LANGUAGES[file.language].family in self.header.families:
                    files.append((file, result, place))
                else:
                    result.skipped.append(Skipped(file.path, SkipReason.UNSUPPORTED))
        if not files:
            return results, [], None
        import numpy as np

        from codeaudit.detection.files import score_files
        from codeaudit.detection.pooling import Scores

        sources = [file for file, _, _ in files]
        scored = self._compute(score_files, sources, lambda file: (file, file.added))
        lines: list[int] = []
        rows, owners, starts = [], [], []
        for index, ((file, result, place), groups) in enumerate(zip(files, scored, strict=True)):
            if groups is None:
                result.skipped.append(Skipped(file.path, SkipReason.TOO_DEEP))
            for ranges, count, logits in groups or ():
                if not result.groups:
                    starts.append(len(lines))
                spans = tuple(map(tuple, ranges))
                group = Group(
                    file.path, file.language, spans, count, probability(logits[0]), file=place
                )
                result.groups.append(group)
                rows.append(logits)
                lines.append(count)
                owners.append(index)
        if not rows:
            return results, sources, None
        scores = Scores(np.array(rows), np.array(lines, float), np.array(owners), np.array(starts))
        return results, sources, scores

    def _add_evidence(self, flagged: list[tuple[FileChange, Group]]) -> None:
        from codeaudit.detection.files import explain_files

        by_file: dict[int, tuple[FileChange, list[Group]]] = {}
        for file, group in flagged:
            by_file.setdefault(id(file), (file, []))[1].append(group)
        requests = [(file, [group.ranges for group in groups]) for file, groups in by_file.values()]
        explained = self._compute(explain_files, requests, lambda request: request)
        for (file, groups), reasons in zip(by_file.values(), explained, strict=True):
            lines = split_lines(file.text)
            for group, its_reasons in zip(groups, reasons, strict=True):
                group.evidence = _evidence(group, lines, its_reasons)

    def _compute(
        self,
        work: Callable[..., Sequence[Any]],
        items: list[Item],
        describe: Callable[[Item], tuple[FileChange, object]],
    ) -> list[Any]:
        """`work` for each item, from the cache or from workers. `describe` gives all it reads."""
        from codeaudit.plumbing.cache import Cache, cache_key

        def key(item: Item) -> bytes:
            file, lines = describe(item)
            return cache_key(self.cache_id, work.__name__, file.language, repr(lines), file.text)

        def compute(missing: list[Item]) -> list[Any]:
            jobs: list[list[Item]] = []
            size = _JOB_CHARACTERS
            for item in missing:
                if size >= _JOB_CHARACTERS:
                    jobs.append([])
                    size = 0
                jobs[-1].append(item)
                size += len(describe(item)[0].text)
            done = run_jobs(partial(work, model_path=self.model_path), jobs, self.settings.jobs)
            return [value for values in done for value in values]

        return Cache(self.settings.cache).map(compute, items, key)


def _digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def probability(logit: float) -> float:
    return 1 / (1 + math.exp(min(-logit, 700)))


def logit(score: float) -> float:
    return math.log(max(score, 1e-15) / max(1 - score, 1e-15))


def _evidence(group: Group, lines: list[str], reasons: list[str]) -> Evidence:
    code = "".join("".join(lines[number - 1].split()) for number in to_lines(group.ranges))
    first, last = region = max(group.ranges, key=lambda span: span[1] - span[0])
    shown = islice(lines[first - 1 : last], _EXCERPT_LINES)
    return Evidence(
        fingerprint=hashlib.sha256(code.encode()).hexdigest()[:32],
        region=region,
        end_column=len(lines[last - 1]) + 1,
        excerpt=tuple(line[:_EXCERPT_COLUMNS] for line in shown),
        reasons=tuple(reasons),
    )
