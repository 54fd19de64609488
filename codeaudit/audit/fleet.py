"""Audit any number of targets into one report. One that fails does not stop the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from codeaudit.audit.audit import Job, audit_tree
from codeaudit.audit.baseline import read_baseline, save_baseline
from codeaudit.audit.targets import Target, parse_targets
from codeaudit.config.settings import Request
from codeaudit.core.errors import describe_failure
from codeaudit.core.results import ChangeResult, ErrorRates, Report
from codeaudit.detection.detector import Scanner
from codeaudit.plumbing.progress import Progress, silent
from codeaudit.plumbing.workers import WorkerDiedError, run_apart

# What a browser opens without a pause.
_SOURCE_CHARACTERS = 12_000_000


@dataclass(frozen=True, slots=True)
class AuditOptions:
    revision: str | None = None
    baseline: Path | None = None
    save_baseline: Path | None = None
    trend_months: int = 0
    with_source: bool = False
    scheduler: str | None = None
    """The address of a Dask scheduler."""


def run_audit(
    locations: Sequence[str], request: Request, options: AuditOptions, progress: Progress = silent
) -> Report:
    rate = request.false_alarm_rate or request.settings.false_alarm_rate
    scanner = Scanner(replace(request.settings, false_alarm_rate=rate))
    jobs = _plan(parse_targets(locations), request, options)
    if len(jobs) == 1 and not options.scheduler:
        results = [_attempt(jobs[0], progress)]
    else:
        running = _spread(jobs, request.settings.jobs, options.scheduler)
        results = list(progress(running, len(jobs), "Auditing repositories"))
    rates = ErrorRates(
        scanner.thresholds.tree_false_alarms, scanner.thresholds.tree_recall, "lines"
    )
    report = Report("audit", scanner.header.id, rates, results, request.fail_on or "nothing")
    if options.save_baseline and any(result.error for result in results):
        report.notices.append("No baseline was saved, as the audit is incomplete.")
    elif options.save_baseline:
        save_baseline(report, options.save_baseline)
    return report


def _plan(targets: list[Target], request: Request, options: AuditOptions) -> list[Job]:
    baseline = read_baseline(options.baseline) if options.baseline else {}
    if len(baseline) == len(targets) == 1:
        # A checkout may lie in a folder of any name.
        baseline = {targets[0].name: next(iter(baseline.values()))}
    if len(targets) > 1 or options.scheduler:
        request = replace(request, settings=replace(request.settings, jobs=1))
    return [
        Job(
            target,
            request,
            options.revision,
            accepted=baseline.get(target.name),
            with_fingerprints=bool(options.save_baseline),
            trend_months=options.trend_months,
            source_characters=_SOURCE_CHARACTERS // len(targets) if options.with_source else 0,
        )
        for target in targets
    ]


def _spread(jobs: list[Job], workers: int, scheduler: str | None) -> Iterator[ChangeResult]:
    if scheduler:
        from codeaudit.plumbing.cluster import run_on_cluster

        outcomes = run_on_cluster(_attempt, jobs, scheduler)
    else:
        outcomes = run_apart(_attempt, jobs, workers)
    for outcome, job in zip(outcomes, jobs, strict=True):
        yield _failed(job, outcome) if isinstance(outcome, WorkerDiedError) else outcome


def _attempt(job: Job, progress: Progress = silent) -> ChangeResult:
    try:
        return audit_tree(job, progress)
    except Exception as error:
        return _failed(job, error)


def _failed(job: Job, error: Exception) -> ChangeResult:
    target = job.target
    cause = target.redact(describe_failure(error))
    return ChangeResult(target.name, description=target.location, error=cause)
