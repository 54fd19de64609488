"""Audit one tree."""

from collections.abc import Iterator, Sequence
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from codeaudit.audit.agent_files import find_agent_files
from codeaudit.audit.attribution import Attribution, attribute
from codeaudit.audit.baseline import accept
from codeaudit.audit.baseline_files import Baseline, capture
from codeaudit.audit.inference import infer
from codeaudit.audit.inspection import inspect
from codeaudit.audit.records import Record, read_records
from codeaudit.audit.review import review_queue
from codeaudit.audit.summary import rates_of, summarise
from codeaudit.audit.targets import Target
from codeaudit.audit.trees import Tree, open_tree
from codeaudit.config.schema import Config, FailOn, Request
from codeaudit.config.setup import Setup, checkout, own_setup
from codeaudit.core.changes import MIN_CHANGE_LINES
from codeaudit.core.errors import CodeauditError
from codeaudit.core.findings import Group, Status
from codeaudit.core.results import ChangeResult, Declaration, ErrorRates, Report, Scope, by_month
from codeaudit.core.shares import AgentFile, Lines, Summary
from codeaudit.diffs.attributes import marks
from codeaudit.diffs.sources import reason_by_kind, reason_by_place
from codeaudit.engine.calibrate import refitted, run_calibrated
from codeaudit.engine.judging import ScoredFile, judge
from codeaudit.engine.rules import Case
from codeaudit.git.entries import Version, list_entries
from codeaudit.git.revisions import Span, Uncommitted, ancestors, commit_spans, resolve
from codeaudit.git.snapshot import Snapshot
from codeaudit.plumbing.cache import Cache
from codeaudit.plumbing.phrases import count
from codeaudit.plumbing.progress import Progress, silent
from codeaudit.plumbing.sequences import unique
from codeaudit.plumbing.workers import kept_workers
from codeaudit.provenance.origins import History


class Job(Struct, frozen=True):
    """All that a worker needs to audit one target."""

    target: Target
    request: Request
    revision: str | None
    baseline: Baseline | None
    saves_baseline: bool
    trend_months: int
    source_characters: int
    """The result may carry this much source."""


def audit_tree(job: Job, progress: Progress = silent) -> tuple[Report, Baseline | None]:
    """Return the report on one tree, and the baseline to save if the job asks for one."""
    with open_tree(job.target, job.revision, job.request.settings.cache) as tree, kept_workers():
        setup = setup_of(tree, job.request, job.revision)
        history, attribution = trace_tree(tree, setup, progress)
        records = read_records(tree, tree.files, attribution, setup, progress)
        inferred = infer_calibrated(tree, records, attribution, setup)
        groups, called = inspect(tree, inferred, setup, progress)
        trend, unread = _trend(tree, job.trend_months, setup, progress)
        every = [group for its in groups.values() for group in its]
        rates = rates_of(every, setup.detector.thresholds)
        quoted = ErrorRates(rates.false_alarms, rates.recall, "lines")
        result = ChangeResult(
            repository=job.target.name,
            commit=tree.commit,
            description=job.target.name + (f" at {tree.commit[:12]}" if tree.commit else ""),
            score=_mean_score(every),
            declarations=[*job.request.declared, *_declarations(every, attribution)],
            skipped=[record.skipped for record in records if record.skipped],
            notices=[
                *_gaps(tree, history, every),
                *(problem for said in attribution.statements.values() for problem in said.problems),
                *_caveats(job, tree, setup, unread),
            ],
        )
        files = [
            ScoredFile(r.path, groups[r.path], r.ignores, None, partial(tree.text, r.path))
            for r in records
            if r.path in groups
        ]
        case = Case(result, bool(job.request.declared), is_tree=True, rates=quoted)
        accepting = partial(accept, job.baseline, tree, history) if job.baseline else None
        result = judge(setup, case, files, accepting)
        summary = replace(
            summarise(tree, records, result, rates),
            queue=review_queue(result.groups_by_path, called, setup.settings.review),
            agent_files=_agent_files(tree, history, attribution),
            trend=trend,
        )
        sources = (
            dict(_sources(tree, summary, job.source_characters)) if job.source_characters else {}
        )
        result = replace(result, summary=replace(summary, sources=sources))
        captured = capture(tree, (file.path for file in files)) if job.saves_baseline else None
    return Report(Scope.TREES, setup.detector.model.header.id, quoted, [result]), captured


def trace_tree(tree: Tree, setup: Setup, progress: Progress) -> tuple[History | None, Attribution]:
    if not tree.repository or not tree.commit:
        return None, Attribution()
    cache, since = Cache(setup.settings.cache), setup.settings.assistants_since
    history = History(tree.repository, tree.commit, cache, since, progress, setup.settings.jobs)
    return history, attribute(tree, history, history.trace(_worth_tracing(tree, setup)), setup)


def _worth_tracing(tree: Tree, setup: Setup) -> list[Version]:
    """Leave out the files whose names already show that they are not scored."""
    attributes, families = tree.attributes(), setup.detector.model.header.families
    return [
        file
        for file in tree.files
        if not reason_by_kind(file, families)
        and not setup.settings.exclude(file.path)
        and not reason_by_place(file.path, marks(file.path, attributes))
    ]


def infer_calibrated(
    tree: Tree, records: Sequence[Record], attribution: Attribution, setup: Setup
) -> dict[str, list[Group]]:
    """A refit takes long and only raises the bar, so it waits until something is flagged."""
    groups = infer(records, attribution, setup)
    statuses = (group.status for its in groups.values() for group in its)
    if tree.repository and setup.outdated_calibration and Status.UNDECLARED in statuses:
        return infer(records, attribution, refitted(tree.repository, setup))
    return groups


def _mean_score(groups: Sequence[Group]) -> float | None:
    lines = sum(group.lines for group in groups)
    return sum(g.score * g.lines for g in groups) / lines if lines >= MIN_CHANGE_LINES else None


def _declarations(groups: Sequence[Group], attribution: Attribution) -> list[Declaration]:
    """List those that cover lines of the tree, the newest first."""
    commits = {group.origin.commit for group in groups if group.origin and group.origin.agent}
    said = (statement for commit, statement in attribution.statements.items() if commit in commits)
    return unique(found for statement in said for found in statement.all_declarations)


def _agent_files(tree: Tree, history: History | None, attribution: Attribution) -> list[AgentFile]:
    def appeared(path: str) -> str | None:
        commit = history.first_to_add(path) if history else None
        return attribution.statements[commit.id].date if commit else None

    return find_agent_files((file.path for file in tree.files), appeared)


def _gaps(tree: Tree, history: History | None, groups: Sequence[Group]) -> Iterator[str]:
    if not (lines := sum(group.lines for group in groups if not group.origin)):
        return
    consequence = "nothing is declared, nothing counts as old, and each group is judged for itself"
    if not tree.repository or not history:
        yield f"A plain directory has no history, so {consequence}."
        return
    start = f"For {count(lines, 'line')}, {consequence}"
    if tree.repository.is_shallow:
        yield f"{start}, as this clone is shallow: run `git fetch --unshallow`."
    if history.lacks_blobs:
        yield f"{start}, as this clone lacks old files: run `git fetch --refetch --no-filter`."


def setup_of(tree: Tree, request: Request, revision: str | None) -> Setup:
    # A configured policy is for changes: any large tree has some false alarm.
    request = replace(request, fail_on=request.fail_on or FailOn.NOTHING)
    source, repository = tree.snapshot, tree.repository
    if request.rules_from:
        if not repository:
            raise CodeauditError("--rules-from needs a repository, and this is a plain directory")
        source = Snapshot(repository, resolve(repository, request.rules_from))
    elif repository and not revision:
        source = checkout(repository)
    return own_setup(source, request)


def _caveats(job: Job, tree: Tree, setup: Setup, unread_commits: int) -> Iterator[str]:
    repository, name = tree.repository, job.target.name
    asked, used = job.request.merged_with(Config()), setup.settings
    if used.model != asked.model:
        yield f"The settings of {name} choose another model, with error rates of its own."
    if used.false_alarm_rate != asked.false_alarm_rate:
        yield f"The settings of {name} choose a false-alarm rate of {used.false_alarm_rate:.1%}."
    if repository and tree.commit and repository.has_work_tree and not job.revision:
        span = Span((tree.commit,), Uncommitted.WORK_TREE, "")
        if list_entries(repository, [span], [f":(literal){tree.prefix or '.'}"])[0][0]:
            yield f"The uncommitted work in {name} is not audited: `codeaudit scan` covers it."
    if unread_commits:
        yield f"Commits left out of the trend, as they could not be read: {unread_commits:,}."


def _trend(
    tree: Tree, months: int, setup: Setup, progress: Progress
) -> tuple[dict[str, Lines], int]:
    """Return the lines that each recent month added, and how many commits could not be read.

    Months count back from the audited commit, so that a later run gives the same result.
    """
    repository, tip = tree.repository, tree.commit
    if not months or not repository or not tip:
        return {}, 0
    spans = commit_spans(repository, ancestors(repository, tip))
    newest = _ordinal(spans[0].month)
    commits = [str(span.commit) for span in spans if newest - _ordinal(span.month) < months]
    counting = replace(setup, detector=replace(setup.detector, explains=False))
    changes = run_calibrated(repository, counting, lambda run: run.each(commits, progress)).changes
    within = (
        replace(change, groups=[g for g in change.groups if g.path.startswith(tree.prefix)])
        for change in changes
    )
    return by_month(within), sum(bool(change.error) for change in changes)


def _ordinal(month: str) -> int:
    year, _, number = month.partition("-")
    return int(year) * 12 + int(number) if month else 0


def _sources(tree: Tree, summary: Summary, room: int) -> Iterator[tuple[str, str]]:
    """The review queue comes first, then the files with the most AI-written lines."""
    scored = {path: file.lines for path, file in summary.files.items() if file.lines.scored}
    rest = sorted(scored, key=lambda path: scored[path].no_signal - scored[path].scored)
    for path, text in tree.texts(dict.fromkeys([*(r.path for r in summary.queue), *rest])):
        if (room := room - len(text)) < 0:
            return
        yield path, text
