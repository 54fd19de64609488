"""Fit a calibration to the commits of a repository that people wrote."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime

from msgspec import Struct
from msgspec.structs import replace

from codeaudit.config.schema import Request
from codeaudit.config.setup import Setup, stored_calibration
from codeaudit.core.errors import CodeauditError, ConfigError
from codeaudit.core.results import ChangeResult, Report
from codeaudit.detection.calibration import (
    CALIBRATION_FILE,
    OFFSET_SHARE,
    Calibration,
    encode_calibration,
    parse_calibration,
)
from codeaudit.detection.detector import logit
from codeaudit.detection.header import Header, Thresholds
from codeaudit.engine.pipeline import Pipeline
from codeaudit.git.repository import Repository
from codeaudit.git.revisions import commit_times, resolve
from codeaudit.plumbing.progress import Progress, silent

MIN_COMMITS = 100
_MAX_COMMITS = 2_000
_LATER_COMMITS = 300
_FOLDS = 5
# History that ends before this says nothing about how people write today.
_RECENT = datetime(2023, 1, 1, tzinfo=UTC).timestamp()


class Alarms(Struct, frozen=True):
    """How many of some commits are flagged at the standard bar, and at the calibrated one."""

    commits: int
    before: int
    after: int


class Trial(Struct, frozen=True):
    fitted: Alarms
    """Each of these commits was judged by a calibration fitted to the others."""
    later: Alarms
    """These undeclared commits are too new to be taken for human."""
    declared: Alarms
    threshold_change: float
    """This is a logit. Below zero, the calibration finds more."""


class _Method(Struct, frozen=True):
    """How the logits of a history, newest first, become an offset and bars."""

    header: Header
    stored: Calibration | None
    may_lower: bool
    is_recent: bool

    def offset(self, logits: Sequence[float]) -> float:
        mean = math.fsum(logits) / len(logits)
        offset = round(OFFSET_SHARE * (mean - self.header.typical_logit), 3)
        return offset if self.may_lower else max(offset, 0.0)

    def bars(self, logits: Sequence[float]) -> dict[float, float]:
        """By tolerated rate. The newest commits must keep the rate too, as styles change."""
        newest = logits[: max(MIN_COMMITS, len(logits) // 3)]
        bars, looser = {}, -math.inf
        for standard in sorted(self.header.thresholds, key=lambda own: -own.tolerated):
            own = max(_cut(sample, standard.tolerated) for sample in (logits, newest))
            margin = 0 if self.is_recent else standard.recent_margin
            looser = max(looser, own + margin, self._lowest(standard, logits))
            bars[standard.tolerated] = looser
        return bars

    def _lowest(self, standard: Thresholds, logits: Sequence[float]) -> float:
        if self.may_lower:
            return min(standard.change, standard.calibrated + self.offset(logits))
        return max(
            standard.change, self.stored.apply(standard).change if self.stored else -math.inf
        )


def _cut(logits: Sequence[float], rate: float) -> float:
    """Return the bar that this share exceeds. One stray commit, perhaps an AI's, never sets it."""
    return sorted(logits, reverse=True)[max(int(len(logits) * rate), 1)]


def calibrate(
    repository: Repository,
    setup: Setup,
    before: date,
    progress: Progress = silent,
    may_lower: bool = False,
    later_commits: int = _LATER_COMMITS,
) -> tuple[Calibration, Trial]:
    """Fit to the undeclared commits before a date. Some later ones are only tried."""
    trusted = setup.source.revision
    tip = trusted if isinstance(trusted, str) else resolve(repository, "HEAD")
    end = datetime(before.year, before.month, before.day, tzinfo=UTC).timestamp()
    times = commit_times(repository, tip, "--no-merges")
    earlier = [commit for commit, time in times.items() if time < end][:_MAX_COMMITS]
    later = [commit for commit, time in times.items() if time >= end][:later_commits]
    detector = replace(setup.detector.calibrated(None), explains=False)
    plain = Pipeline(
        repository, replace(setup, guarded=False, request=Request(), detector=detector)
    )
    old = plain.each(earlier, progress).changes
    if len(logits := _logits(old, declared=False)) < MIN_COMMITS:
        hint = " (this clone is shallow: run `git fetch --unshallow`)" * repository.is_shallow
        raise CodeauditError(
            f"too little history, so nothing was written: {len(logits)} undeclared commits before "
            f"{before} add enough code to be judged, and {MIN_COMMITS} are needed{hint}"
        )
    new = plain.each(later, progress).changes

    header, standard = detector.model.header, detector.thresholds
    middle = times[earlier[min(MIN_COMMITS, len(earlier)) // 2]]
    method = _Method(header, _stored(setup), may_lower, is_recent=middle >= _RECENT)
    offset, bars, alarms = method.offset(logits), method.bars(logits), _held_back(method, logits)
    calibration = Calibration(
        header.id,
        str(before),
        len(logits),
        offset,
        {rate: math.ceil((bar - offset) * 1000 - 1e-6) / 1000 for rate, bar in bars.items()},
        {rate: round(count / len(logits), 5) for rate, count in alarms.items()},
    )

    def tally(values: list[float]) -> Alarms:
        both = (standard.change, bars[standard.tolerated])
        return Alarms(len(values), *(sum(value > bar for value in values) for bar in both))

    return calibration, Trial(
        fitted=replace(tally(logits), after=alarms[standard.tolerated]),
        later=tally(_logits(new, declared=False)),
        declared=tally(_logits([*new, *old], declared=True)),
        threshold_change=bars[standard.tolerated] - standard.change,
    )


def _logits(changes: Sequence[ChangeResult], declared: bool) -> list[float]:
    return [
        logit(change.score) + change.message_support
        for change in changes
        if change.score is not None and bool(change.declarations) == declared
    ]


def _held_back(method: _Method, logits: list[float]) -> dict[float, int]:
    """Count the alarms by tolerated rate, judging each commit by bars fitted without it."""
    alarms = dict.fromkeys((own.tolerated for own in method.header.thresholds), 0)
    for fold in range(_FOLDS):
        others = [value for place, value in enumerate(logits) if place % _FOLDS != fold]
        for rate, bar in method.bars(others).items():
            alarms[rate] += sum(value > bar for value in logits[fold::_FOLDS])
    return alarms


def _stored(setup: Setup) -> Calibration | None:
    """Return the calibration in force. A broken one is about to be replaced, and sets no bar."""
    with suppress(ConfigError):
        stored = stored_calibration(setup.source)
        return stored if stored and stored.model == setup.detector.model.header.id else None
    return None


def refitted(repository: Repository, setup: Setup) -> Setup:
    """Fit another model's calibration again, from the date that it holds. No bar goes down.

    Without enough history, as in a shallow clone, the bar that was carried over stays.
    """
    from codeaudit.plumbing.cache import Cache, cache_key

    detector = setup.detector

    def fit(stored: list[Calibration]) -> list[str]:
        fitted, _ = calibrate(
            repository, setup, date.fromisoformat(stored[0].before), later_commits=0
        )
        return [encode_calibration(fitted).decode()]

    def key(stored: Calibration) -> bytes:
        place = (
            str(repository.git_dir),
            repr((setup.settings.exclude, setup.settings.message_support)),
        )
        return cache_key("calibration", detector.model.digest, repr(stored), *place)

    if setup.outdated_calibration:
        with suppress(CodeauditError, ValueError):
            (text,) = Cache(detector.cache).map(fit, [setup.outdated_calibration], key)
            refit = detector.calibrated(parse_calibration(text.encode(), ""))
            if refit.thresholds.change >= detector.thresholds.change:
                detector = refit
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
