"""Audit one tree."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from codeaudit.audit.baseline import Accepted, apply_baseline, fingerprint_lines
from codeaudit.audit.declared import Declared, Traced, find_declared
from codeaudit.audit.estimate import estimate_share
from codeaudit.audit.owners import OWNERS_FILES, Owners
from codeaudit.audit.queue import review_queue
from codeaudit.audit.records import Record, read_records
from codeaudit.audit.targets import Target
from codeaudit.audit.trees import Tree, open_tree
from codeaudit.audit.trend import recent_trend
from codeaudit.config.policy import FailOn
from codeaudit.config.settings import Request
from codeaudit.config.setup import Rules, checkout, own_rules
from codeaudit.core.changes import MIN_CHANGE_LINES, Skipped, to_lines, to_ranges
from codeaudit.core.errors import CodeauditError
from codeaudit.core.results import ChangeResult, Status, count_lines
from codeaudit.core.shares import FileShare, Summary
from codeaudit.detection.detector import Scanner
from codeaudit.diffs.sources import code_in
from codeaudit.engine.curvature import nominate
from codeaudit.engine.pipeline import status_beside_declared
from codeaudit.git.entries import list_entries
from codeaudit.git.revisions import Span, Uncommitted, resolve
from codeaudit.git.snapshot import Snapshot
from codeaudit.plumbing.progress import Progress, silent


@dataclass(frozen=True, slots=True)
class Job:
    """All that a worker needs to audit one target."""

    target: Target
    request: Request
    revision: str | None = None
    accepted: Accepted | None = None
    with_fingerprints: bool = False
    trend_months: int = 0
    source_characters: int = 0
    """How much source the result may carry."""


def audit_tree(job: Job, progress: Progress = silent) -> ChangeResult:
    with open_tree(job.target, job.revision, job.request.settings.cache) as tree:
        rules = _rules(tree, job)
        records = read_records(tree, rules, progress)
        declared = find_declared(tree, records, rules, progress)
        result = _result(job, tree, records, declared)
        result.notices += _caveats(job, tree, rules)

        owners = Owners(next((text for _, text in tree.texts(OWNERS_FILES)), ""))
        files = {r.path: _settle(r, declared, job.request, owners.of(r.path)) for r in records}
        summary = result.summary = Summary(files)
        if job.accepted or job.with_fingerprints:
            _compare_with_baseline(job, tree, result, summary)
        summary.estimate = estimate_share(summary.lines, Scanner(rules.settings).thresholds)
        summary.queue = review_queue(records, rules.config.review)
        if job.trend_months:
            summary.trend, notices = recent_trend(tree, job.trend_months, rules, progress)
            result.notices += notices
        if curvature := rules.settings.curvature:
            nominate(
                result.groups, curvature, lambda group: code_in(*next(tree.texts([group.path])))
            )
        if job.source_characters:
            summary.sources = dict(_sources(tree, summary, job.source_characters))
    paths = [path for path, file in files.items() if file.lines.declared]
    result.violations = list(rules.policy.violations(result, paths, bool(job.request.declared)))
    return result


def _rules(tree: Tree, job: Job) -> Rules:
    # A configured policy is for changes: any large tree has some false alarm.
    request = replace(job.request, fail_on=job.request.fail_on or FailOn.NOTHING)
    source, repository = tree.snapshot, tree.repository
    if request.rules_from:
        if not repository:
            raise CodeauditError("--rules-from needs a repository, and this is a plain directory")
        source = Snapshot(repository, resolve(repository, request.rules_from))
    elif repository and not job.revision:
        source = checkout(repository)
    return own_rules(source, request)


def _result(job: Job, tree: Tree, records: list[Record], declared: Declared) -> ChangeResult:
    groups = [group for record in records for group in record.groups]
    lines = sum(group.lines for group in groups)
    return ChangeResult(
        repository=job.target.name,
        commit=tree.commit,
        description=job.target.name + (f" at {tree.commit[:12]}" if tree.commit else ""),
        score=sum(g.score * g.lines for g in groups) / lines if lines >= MIN_CHANGE_LINES else None,
        flagged=any(group.flagged for group in groups),
        declarations=[*job.request.declared, *declared.declarations],
        groups=groups,
        skipped=[Skipped(record.path, record.skipped) for record in records if record.skipped],
        notices=[*declared.notices, *(notice for record in records for notice in record.notices)],
        overruled=job.request.overruled,
    )


def _caveats(job: Job, tree: Tree, rules: Rules) -> Iterable[str]:
    name, asked, used = job.target.name, job.request, rules.settings
    if used.model != asked.settings.model:
        yield f"The settings of {name} choose another model, with error rates of its own."
    if used.false_alarm_rate != (asked.false_alarm_rate or asked.settings.false_alarm_rate):
        yield f"The settings of {name} choose a false-alarm rate of {used.false_alarm_rate:.1%}."
    repository = tree.repository
    if repository and tree.commit and repository.has_work_tree and not job.revision:
        span = Span((tree.commit,), Uncommitted.WORK_TREE, "")
        if list_entries(repository, [span], [f":(literal){tree.prefix or '.'}"])[0][0]:
            yield f"The uncommitted work in {name} is not audited: `codeaudit scan` covers it."


def _settle(
    record: Record, declared: Declared, request: Request, owners: tuple[str, ...]
) -> FileShare:
    """Set the status of a file's groups, and count its lines."""
    traced = declared.files.get(record.path, Traced())
    covered, not_blank, suspect = (set(to_lines(ranges)) for ranges in traced)
    for group in record.groups:
        status = status_beside_declared(group, covered, suspect) if covered else group.status
        if request.declared:
            group.status = Status.DECLARED
        elif status is not Status.UNDECLARED:
            group.status = status
        elif request.overruled:
            group.status = Status.IGNORED
    in_part = record.groups if covered and not request.declared else []
    counts = [len(not_blank.intersection(to_lines(group.ranges))) for group in in_part]
    lines = count_lines(record.groups, counts, record.unscored_lines)
    return FileShare(record.language, lines, owners, to_ranges(sorted(covered)))


def _compare_with_baseline(job: Job, tree: Tree, result: ChangeResult, summary: Summary) -> None:
    findings = [group for group, _ in result.findings]
    texts = tree.texts(dict.fromkeys(group.path for group in findings))
    fingerprints = {path: fingerprint_lines(text) for path, text in texts}
    if job.accepted:
        apply_baseline(findings, fingerprints, job.accepted)
    if job.with_fingerprints:
        summary.fingerprints = {path: list(marks.values()) for path, marks in fingerprints.items()}


def _sources(tree: Tree, summary: Summary, room: int) -> Iterable[tuple[str, str]]:
    """The review queue first, then the files with the most AI-written lines."""
    scored = {path: file.lines for path, file in summary.files.items() if file.lines.scored}
    rest = sorted(scored, key=lambda path: scored[path].no_signal - scored[path].scored)
    for path, text in tree.texts(dict.fromkeys([*(r.path for r in summary.queue), *rest])):
        if (room := room - len(text)) < 0:
            return
        yield path, text
