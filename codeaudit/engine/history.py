"""Judge commits one by one."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from codeaudit.config.settings import Request
from codeaudit.config.setup import Rules, checkout, choose_rules, own_rules
from codeaudit.core.results import ChangeResult, Report
from codeaudit.engine.pipeline import Judge, Part
from codeaudit.git.repository import Repository, UnreadableError
from codeaudit.git.revisions import commit_spans, require_parents, resolve
from codeaudit.plumbing.progress import Progress, silent
from codeaudit.plumbing.workers import run_jobs
from codeaudit.provenance.gather import gather

_COMMITS_A_JOB = 50


def history_rules(repository: Repository, request: Request, revisions: str | None) -> Rules:
    """Only a range has a target: its left side."""
    left, dots, _ = (revisions or "").partition("..")
    if not dots and not request.rules_from:
        return own_rules(checkout(repository), request)
    target = resolve(repository, left or "HEAD") if dots else None
    return choose_rules(repository, request, target, ())


def scan_history(
    repository: Repository, commits: Sequence[str], rules: Rules, progress: Progress = silent
) -> Report:
    statements = gather(repository, commits, rules.signatures)
    parts = [Part(s, {s.commit: statements[s.commit]}) for s in commit_spans(repository, commits)]
    jobs = [parts[at : at + _COMMITS_A_JOB] for at in range(0, len(parts), _COMMITS_A_JOB)]
    workers = rules.settings.jobs
    if len(jobs) > 1:
        rules = replace(rules, settings=replace(rules.settings, jobs=1))
    judge = Judge(repository, rules)
    running = run_jobs(partial(_judge_commits, judge), jobs, workers)
    finished = progress(running, len(jobs), "Scanning commits")
    return judge.report("history", [result for results in finished for result in results])


def _judge_commits(judge: Judge, parts: list[Part]) -> list[ChangeResult]:
    spans = [part.span for part in parts]
    try:
        require_parents(judge.repository, spans)
        return judge.each(parts)
    except UnreadableError as error:
        # Name the commits that cannot be read, and still judge the others.
        if len(parts) == 1:
            return [judge.locate(ChangeResult(error=str(error)), spans)]
        return [result for part in parts for result in _judge_commits(judge, [part])]
