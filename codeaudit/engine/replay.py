"""Judge recent changes by today's settings, to show what a policy would have done."""

from functools import partial

from msgspec.structs import replace

from codeaudit.config.setup import Setup
from codeaudit.core.results import ChangeResult, Declaration, Report
from codeaudit.engine.calibrate import run_calibrated
from codeaudit.engine.pipeline import Pipeline
from codeaudit.git.defaults import clone_defaults
from codeaudit.git.repository import Repository, UnreadableError
from codeaudit.git.revisions import Span, commit_spans, commit_times, find_commit, with_parents
from codeaudit.plumbing.progress import Progress
from codeaudit.plumbing.workers import run_jobs
from codeaudit.provenance.commits import read_statements
from codeaudit.provenance.gather import gather_span


def replay(repository: Repository, setup: Setup, limit: int, progress: Progress) -> Report:
    """A change is one step of the default branch, so a merge stands for its pull request."""
    default = next((branch.commit for branch in clone_defaults(repository).candidates), None)
    tip = default or find_commit(repository, "HEAD")
    steps = commit_times(repository, tip, "--first-parent", f"-{limit}") if tip and limit else {}
    spans = with_parents(repository, commit_spans(repository, list(steps)))
    # The first commit brings a whole project, which no gate would have judged.
    spans = [replace(span, bases=span.bases[:1]) for span in spans if span.bases]
    return run_calibrated(repository, setup, partial(_judge_all, spans, progress))


def _judge_all(spans: list[Span], progress: Progress, pipeline: Pipeline) -> Report:
    repository, signatures = pipeline.repository, pipeline.setup.signatures
    # A commit from `codeaudit declare` arrives with those that it names, as part of their change.
    said = read_statements(repository, [str(span.commit) for span in spans], signatures)
    jobs = [(span, said[str(span.commit)].declarations) for span in spans]
    worker = replace(pipeline, setup=pipeline.setup.for_worker)
    running = run_jobs(partial(_judge, worker), jobs, pipeline.setup.settings.jobs)
    results = list(progress(running, len(jobs), "Replaying history"))
    return replace(pipeline.apart([]), changes=results)


def _judge(pipeline: Pipeline, job: tuple[Span, tuple[Declaration, ...]]) -> ChangeResult:
    span, declarations = job
    try:
        work = gather_span(pipeline.repository, span, pipeline.setup.signatures)
        own = replace(work.statements[span.commit], declarations=declarations)
        work = replace(work, statements={**work.statements, span.commit: own})
        return pipeline.apart([work]).changes[0]
    except UnreadableError as error:
        return ChangeResult(commit=span.commit, error=str(error))
