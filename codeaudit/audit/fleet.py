"""Audit any number of targets into one report. One that fails does not stop the rest."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from codeaudit.audit.baseline_files import Baseline, read_baselines, save_baselines
from codeaudit.audit.examination import Job, audit_tree
from codeaudit.audit.targets import Target, parse_targets
from codeaudit.config.schema import Config, Request
from codeaudit.core.errors import describe_failure
from codeaudit.core.results import ChangeResult, Report, Scope
from codeaudit.detection.header import ModelFile
from codeaudit.engine.curvature import add_curvature
from codeaudit.plumbing.progress import Progress, silent
from codeaudit.plumbing.workers import WorkerDiedError, run_apart

# A browser opens this much without a pause.
_SOURCE_CHARACTERS = 12_000_000


class AuditOptions(Struct, frozen=True):
    revision: str | None = None
    baseline: Path | None = None
    save_baseline: Path | None = None
    trend_months: int = 0
    with_source: bool = False
    scheduler: str | None = None


Audited = tuple[Report, Baseline | None] | ChangeResult
"""A target that fails has only a result, which holds the error."""


def run_audit(
    locations: Sequence[str], request: Request, options: AuditOptions, progress: Progress = silent
) -> Report:
    # The caller's model is checked first, and its rates are quoted if no tree can be audited.
    header = ModelFile.at(request.settings.model).header
    rates = header.thresholds_at(request.merged_with(Config()).false_alarm_rate).rates(as_tree=True)
    jobs = _plan(parse_targets(locations), request, options)
    if len(jobs) == 1 and not options.scheduler:
        outcomes = [_attempt(jobs[0], progress)]
    else:
        running = _spread(jobs, request.settings.jobs, options.scheduler)
        outcomes = list(progress(running, len(jobs), "Auditing repositories"))
    audited = [outcome for outcome in outcomes if isinstance(outcome, tuple)]
    reports = [own for own, _ in audited] or [Report(Scope.TREES, header.id, rates, [])]
    # Each tree's settings may choose a model and a rate, and the highest rate is quoted.
    report = replace(
        max(reports, key=lambda own: own.rates.false_alarms),
        changes=[own[0].changes[0] if isinstance(own, tuple) else own for own in outcomes],
        fail_on=request.fail_on or "nothing",
        options=[f"--baseline {options.baseline.name}"] if options.baseline else [],
    )
    if options.save_baseline and len(audited) < len(outcomes):
        report = report.with_notices("No baseline was saved, as the audit is incomplete.")
    elif options.save_baseline:
        baselines = {own.changes[0].repository: baseline for own, baseline in audited if baseline}
        save_baselines(baselines, options.save_baseline)
    return add_curvature(report, request.settings, progress)


def _plan(targets: list[Target], request: Request, options: AuditOptions) -> list[Job]:
    baseline = read_baselines(options.baseline) if options.baseline else {}
    if len(baseline) == len(targets) == 1:
        # A checkout may lie in a folder of any name.
        baseline = {targets[0].name: next(iter(baseline.values()))}
    if len(targets) > 1 or options.scheduler:
        request = replace(request, settings=replace(request.settings, jobs=1))
    with_source = options.with_source and not request.no_source
    return [
        Job(
            target,
            request,
            options.revision,
            baseline=baseline.get(target.name),
            saves_baseline=bool(options.save_baseline),
            trend_months=options.trend_months,
            source_characters=_SOURCE_CHARACTERS // len(targets) if with_source else 0,
        )
        for target in targets
    ]


def _spread(jobs: list[Job], workers: int, scheduler: str | None) -> Iterator[Audited]:
    if scheduler:
        from codeaudit.plumbing.cluster import run_on_cluster

        outcomes = run_on_cluster(_attempt, jobs, scheduler)
    else:
        outcomes = run_apart(_attempt, jobs, workers)
    for outcome, job in zip(outcomes, jobs, strict=True):
        yield _failed(job, outcome) if isinstance(outcome, WorkerDiedError) else outcome


def _attempt(job: Job, progress: Progress = silent) -> Audited:
    try:
        return audit_tree(job, progress)
    except Exception as error:
        return _failed(job, error)


def _failed(job: Job, error: Exception) -> ChangeResult:
    target = job.target
    cause = target.redact(describe_failure(error))
    return ChangeResult(target.name, description=target.location, error=cause)
