"""Fit a calibration to a repository's history from before AI assistants were common."""

import statistics
from dataclasses import dataclass
from datetime import date

from codeaudit.config.setup import Rules
from codeaudit.core.errors import CodeauditError
from codeaudit.detection.calibration import OFFSET_SHARE, Calibration
from codeaudit.detection.detector import Scanner, logit
from codeaudit.detection.header import Header
from codeaudit.engine.history import scan_history
from codeaudit.git.repository import Repository
from codeaudit.git.revisions import resolve
from codeaudit.plumbing.progress import Progress

MIN_COMMITS = 100
_MAX_COMMITS = 2_000
_HELD_BACK = 0.3
# The model's own figures come from commits of this size and more.
_MIN_LINES = 20


@dataclass(frozen=True, slots=True)
class Trial:
    """How a calibration did on the newest of the old commits, which it was not fitted to."""

    commits: int
    alarms_before: int
    alarms_after: int
    threshold_change: float
    """As a logit: below zero, the calibration finds more."""


def calibrate(
    repository: Repository, rules: Rules, before: date, progress: Progress
) -> tuple[Calibration, Trial]:
    dated = repository.text(
        "rev-list", "--no-merges", "--format=%cs", resolve(repository, "HEAD"), "--"
    ).split()
    commits = [
        commit for commit, day in zip(dated[1::3], dated[2::3], strict=True) if day < str(before)
    ]
    changes = scan_history(repository, commits[:_MAX_COMMITS], rules, progress).changes
    logits = [
        logit(change.score)
        for change in changes
        if change.score is not None and change.lines >= _MIN_LINES and not change.declarations
    ]
    if len(logits) < MIN_COMMITS:
        hint = (
            " (this clone is shallow: run `git fetch --unshallow`)" if repository.is_shallow else ""
        )
        raise CodeauditError(
            f"too little history, so nothing was written: {len(logits)} commits before "
            f"{before} add {_MIN_LINES} lines of code or more, and {MIN_COMMITS} are needed{hint}"
        )
    split = round(len(logits) * _HELD_BACK)
    held_back, scanner = logits[:split], Scanner(rules.settings)
    calibration = _fit(scanner.header, logits[split:], before)
    bars = (scanner.thresholds.change, calibration.apply(scanner.thresholds).change)
    old, new = (sum(value > bar for value in held_back) for bar in bars)
    return calibration, Trial(split, old, new, bars[1] - bars[0])


def _fit(header: Header, logits: list[float], before: date) -> Calibration:
    offset = round(OFFSET_SHARE * (statistics.fmean(logits) - header.typical_logit), 3)
    descending = sorted(logits, reverse=True)
    thresholds = {}
    for point in header.thresholds:
        # Today's human code scores higher than old code does, so the margin for it stays.
        own = descending[int(len(logits) * point.tolerated)] - offset + point.recent_margin
        thresholds[point.tolerated] = round(max(point.calibrated, own), 3)
    return Calibration(header.id, str(before), len(logits), offset, thresholds)
