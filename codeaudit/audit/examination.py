"""Audit one tree."""

from collections.abc import Iterator, Sequence
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from codeaudit.audit.baseline import accept
from codeaudit.audit.baseline_files import Baseline, capture
from codeaudit.audit.declared import find_declared
from codeaudit.audit.estimate import estimate_share
from codeaudit.audit.owners import OWNERS_FILES, CodeOwners
from codeaudit.audit.records import Record, read_records
from codeaudit.audit.review import review_queue
from codeaudit.audit.targets import Target
from codeaudit.audit.trees import Tree, open_tree
from codeaudit.config.schema import Config, FailOn, Request
from codeaudit.config.setup import Setup, checkout, own_setup
from codeaudit.core.changes import MIN_CHANGE_LINES, to_lines
from codeaudit.core.errors import CodeauditError
from codeaudit.core.findings import Group
from codeaudit.core.results import ChangeResult, Report, Scope, by_month
from codeaudit.core.shares import FileShare, Lines, Summary, count_lines
from codeaudit.engine.calibrate import run_calibrated
from codeaudit.engine.judging import ScoredFile, judge
from codeaudit.engine.rules import Case
from codeaudit.engine.tracing import Division
from codeaudit.git.entries import list_entries
from codeaudit.git.revisions import Span, Uncommitted, ancestors, commit_spans, resolve
from codeaudit.git.snapshot import Snapshot
from codeaudit.plumbing.progress import Progress, silent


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
    with open_tree(job.target, job.revision, job.request.settings.cache) as tree:
        setup = _setup(tree, job)
        records = read_records(tree, setup, progress)
        divisions, declarations, notices = find_declared(tree, records, setup, progress)
        trend, unread = _trend(tree, job.trend_months, setup, progress)
        groups = [group for record in records for group in record.groups]
        lines = sum(group.lines for group in groups)
        result = ChangeResult(
            repository=job.target.name,
            commit=tree.commit,
            description=job.target.name + (f" at {tree.commit[:12]}" if tree.commit else ""),
            score=sum(g.score * g.lines for g in groups) / lines
            if lines >= MIN_CHANGE_LINES
            else None,
            declarations=[*job.request.declared, *declarations],
            skipped=[record.skipped for record in records if record.skipped],
            notices=[*notices, *_caveats(job, tree, setup, unread)],
        )
        wholly = bool(job.request.declared)
        files = [
            ScoredFile(
                r.path, r.groups, r.ignores, divisions.get(r.path), partial(tree.text, r.path)
            )
            for r in records
            if r.groups
        ]
        case = Case(result, wholly, frozenset(divisions), is_tree=True)
        accepting = partial(accept, job.baseline, tree) if job.baseline else None
        result = judge(setup, case, files, accepting)
        summary = _summarise(tree, records, result, {} if wholly else divisions, setup)
        sources = (
            dict(_sources(tree, summary, job.source_characters)) if job.source_characters else {}
        )
        result = replace(result, summary=replace(summary, trend=trend, sources=sources))
        captured = capture(tree, (file.path for file in files)) if job.saves_baseline else None
    detector = setup.detector
    rates = detector.thresholds.rates(as_tree=True)
    return Report(Scope.TREES, detector.model.header.id, rates, [result]), captured


def _setup(tree: Tree, job: Job) -> Setup:
    # A configured policy is for changes: any large tree has some false alarm.
    request = replace(job.request, fail_on=job.request.fail_on or FailOn.NOTHING)
    source, repository = tree.snapshot, tree.repository
    if request.rules_from:
        if not repository:
            raise CodeauditError("--rules-from needs a repository, and this is a plain directory")
        source = Snapshot(repository, resolve(repository, request.rules_from))
    elif repository and not job.revision:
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


def _summarise(
    tree: Tree,
    records: Sequence[Record],
    result: ChangeResult,
    divisions: dict[str, Division],
    setup: Setup,
) -> Summary:
    owners = CodeOwners(next((text for _, text in tree.texts(OWNERS_FILES)), ""), tree.versions)
    groups = result.groups_by_path
    files = {
        r.path: _share(r, groups.get(r.path, []), divisions.get(r.path), owners.of(r.path))
        for r in records
    }
    estimate = estimate_share(Summary(files).lines, setup.detector.thresholds)
    return Summary(files, estimate, review_queue(records, groups, setup.settings.review))


def _share(
    record: Record, groups: list[Group], division: Division | None, owners: tuple[str, ...]
) -> FileShare:
    filled = set(to_lines(division.filled)) if division else set()
    counts = [len(filled.intersection(to_lines(group.ranges))) for group in groups if filled]
    lines = count_lines(groups, counts, record.unscored_lines)
    return FileShare(record.language, lines, owners, division.declared if division else ())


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
    changes = run_calibrated(repository, setup, lambda run: run.each(commits, progress)).changes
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
