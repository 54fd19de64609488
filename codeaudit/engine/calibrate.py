"""Fit a calibration to a repository's history from before AI assistants were common."""

import statistics
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime

from msgspec import Struct
from msgspec.structs import replace

from codeaudit.config.schema import Request
from codeaudit.config.setup import Setup
from codeaudit.core.errors import CodeauditError
from codeaudit.core.results import Report
from codeaudit.detection.calibration import (
    CALIBRATION_FILE,
    OFFSET_SHARE,
    Calibration,
    encode_calibration,
    parse_calibration,
)
from codeaudit.detection.detector import logit
from codeaudit.detection.header import Header
from codeaudit.engine.pipeline import Pipeline
from codeaudit.git.repository import Repository
from codeaudit.git.revisions import commit_times, resolve
from codeaudit.plumbing.progress import Progress, silent

MIN_COMMITS = 100
_MAX_COMMITS = 2_000
_HELD_BACK = 0.3
# The model's own figures come from commits of this size and more.
_MIN_LINES = 20


class Trial(Struct, frozen=True):
    """How a calibration did on the newest of the old commits, which it was not fitted to."""

    commits: int
    alarms_before: int
    alarms_after: int
    threshold_change: float
    """This is a logit. Below zero, the calibration finds more."""


def calibrate(
    repository: Repository, setup: Setup, before: date, progress: Progress = silent
) -> tuple[Calibration, Trial]:
    trusted = setup.source.revision
    tip = trusted if isinstance(trusted, str) else resolve(repository, "HEAD")
    end = datetime(before.year, before.month, before.day, tzinfo=UTC).timestamp()
    commits = [c for c, time in commit_times(repository, tip, "--no-merges").items() if time < end]
    header = setup.detector.model.header
    standard = header.thresholds_at(setup.settings.false_alarm_rate)
    plain = replace(
        setup,
        guarded=False,
        request=Request(),
        detector=replace(setup.detector, thresholds=standard, offset=0.0),
    )
    logits = [
        logit(change.score)
        for change in Pipeline(repository, plain).each(commits[:_MAX_COMMITS], progress).changes
        if change.score is not None and change.lines >= _MIN_LINES and not change.declarations
    ]
    if len(logits) < MIN_COMMITS:
        hint = " (this clone is shallow: run `git fetch --unshallow`)" * repository.is_shallow
        raise CodeauditError(
            f"too little history, so nothing was written: {len(logits)} commits before "
            f"{before} add {_MIN_LINES} lines of code or more, and {MIN_COMMITS} are needed{hint}"
        )
    split = round(len(logits) * _HELD_BACK)
    calibration = _fit(header, logits[split:], before)
    bars = (standard.change, calibration.apply(standard).change)
    old, new = (sum(value > bar for value in logits[:split]) for bar in bars)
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


def refitted(repository: Repository, setup: Setup) -> Setup:
    """Fit another model's calibration again, from the date that it holds. No bar goes down.

    Without enough history, as in a shallow clone, the bar that was carried over stays.
    """
    from codeaudit.plumbing.cache import Cache, cache_key

    detector = setup.detector

    def fit(stored: list[Calibration]) -> list[str]:
        fitted, _ = calibrate(repository, setup, date.fromisoformat(stored[0].before))
        return [encode_calibration(fitted).decode()]

    def key(stored: Calibration) -> bytes:
        place = (str(repository.git_dir), repr(setup.settings.exclude))
        return cache_key("calibration", detector.model.digest, repr(stored), *place)

    if setup.outdated_calibration:
        with suppress(CodeauditError, ValueError):
            (text,) = Cache(detector.cache).map(fit, [setup.outdated_calibration], key)
            thresholds = parse_calibration(text.encode(), "").carry_over(detector.thresholds)
            detector = replace(detector, thresholds=thresholds)
    return replace(setup, detector=detector)


def run_calibrated(
    repository: Repository, setup: Setup, run: Callable[[Pipeline], Report]
) -> Report:
    """A refit takes long and only raises the bar, so it waits until something is flagged."""
    report = run(Pipeline(repository, setup))
    if not setup.outdated_calibration:
        return report
    if any(change.findings for change in report.changes):
        report = run(Pipeline(repository, refitted(repository, setup)))
    return report.with_notices(
        f"{CALIBRATION_FILE} was fitted to another model, so its bar is carried over, and refitted "
        "before any finding: run `codeaudit calibrate` again to spare that time."
    )
