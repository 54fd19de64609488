"""From spans to results: load the new code, score it, trace its declarations, and judge it."""

from collections.abc import Iterator, Sequence
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from codeaudit.config.setup import Setup, edited_setup
from codeaudit.core.changes import Change
from codeaudit.core.errors import ConfigError
from codeaudit.core.results import ChangeResult, Report, Scope
from codeaudit.detection.detector import Assessment
from codeaudit.diffs.loading import load_changes, outline_changes
from codeaudit.engine.commit_parts import with_commit_parts
from codeaudit.engine.ignores import find_ignores
from codeaudit.engine.judging import ScoredFile, judge
from codeaudit.engine.messages import add_support
from codeaudit.engine.quotations import commits_of, subject_of
from codeaudit.engine.rules import Case
from codeaudit.engine.tracing import Tracing, held_notices
from codeaudit.git.repository import Repository, UnreadableError
from codeaudit.git.revisions import Span, commit_spans, require_parents
from codeaudit.plumbing.progress import Progress
from codeaudit.plumbing.sequences import chunks, unique
from codeaudit.plumbing.workers import run_jobs
from codeaudit.provenance.gather import gather
from codeaudit.provenance.lines import declared_paths
from codeaudit.provenance.statement import Work

_COMMITS_A_JOB = 50


class Pipeline(Struct, frozen=True):
    repository: Repository
    setup: Setup
    looks_back: bool = True
    """Without this, history is not searched for flagged code. That is quick, and never laxer."""

    def apart(
        self, works: Sequence[Work], only: frozenset[str] | None = None, score: bool = True
    ) -> Report:
        """Judge each work as one change. With `score` off, every file counts as out of time."""
        is_spared = self.setup.request.spares_declared and all(map(self._is_declared, works))
        load = load_changes if score and not is_spared else outline_changes
        selection = replace(self.setup.selection, only=only)
        changes = load(self.repository, [work.span for work in works], selection)
        if is_spared:
            changes = [Change(paths=change.paths) for change in changes]
        assessed = zip(works, changes, self.setup.detector.assess(changes), strict=True)
        return self._report(Scope.CHANGE, [self._judge(*each) for each in assessed])

    def each(self, commits: Sequence[str], progress: Progress) -> Report:
        """Judge every commit as a change of its own."""
        from codeaudit.plumbing.cache import Cache, cache_key

        def compute(works: list[Work]) -> Iterator[ChangeResult]:
            jobs = chunks(works, _COMMITS_A_JOB)
            worker = replace(self, setup=self.setup.for_worker) if len(jobs) > 1 else self
            running = run_jobs(worker._judge_each, jobs, self.setup.settings.jobs)
            return (own for its in progress(running, len(jobs), "Scanning commits") for own in its)

        statements = gather(self.repository, commits, self.setup.signatures)
        spans = commit_spans(self.repository, commits)
        basis = cache_key(self.repository.name, self.setup.identity).hex()
        # What a partial clone lacks may yet arrive, and a revert depends on today's branches.
        results = Cache(self.setup.settings.cache and not self.repository.is_partial).map(
            compute,
            [Work(span, {span.commit: statements[span.commit]}) for span in spans],
            lambda work: cache_key("commit", basis, repr(work)),
            ChangeResult,
            is_lasting=lambda work, result: not (result.error or work.reverts),
        )
        return self._report(Scope.COMMITS, results)

    def _report(self, scope: Scope, results: list[ChangeResult]) -> Report:
        detector, fail_on = self.setup.detector, self.setup.settings.fail_on
        return Report(scope, detector.model.header.id, detector.rates(), results, fail_on)

    def _judge_each(self, works: Sequence[Work]) -> list[ChangeResult]:
        spans = [work.span for work in works]
        try:
            require_parents(self.repository, spans)
            changes = load_changes(self.repository, spans, self.setup.selection)
            assessed = zip(works, changes, self.setup.detector.assess(changes), strict=True)
            # A search for each of many commits would take too long, so only reverts get one.
            return [
                replace(self, looks_back=work.reverts)._judge(work, change, scores)
                for work, change, scores in assessed
            ]
        except UnreadableError as error:
            # Name the commits that cannot be read, and still judge the others.
            if len(works) == 1:
                return [replace(self._describe(spans[0]), error=str(error))]
            return [result for work in works for result in self._judge_each([work])]

    def _describe(self, span: Span) -> ChangeResult:
        request = self.setup.request
        subject, commits = subject_of(span, request), commits_of([span], request)
        name = self.repository.name
        return ChangeResult(
            name, span.commit, span.description, subject, span.month, commits=commits
        )

    def _is_declared(self, work: Work) -> bool:
        """Tell whether declarations cover the whole of it."""
        accepts, statements = self.setup.settings.policy.accepts, work.statements.values()
        by_caller = any(accepts(found.form) for found in self.setup.request.declared)
        return by_caller or (bool(statements) and all(own.declarations for own in statements))

    def _judge(self, work: Work, change: Change, by_code: Assessment) -> ChangeResult:
        statements = list(work.statements.values())
        outside, wholly = self.setup.request.declared, self._is_declared(work)
        if not wholly:
            change, by_code = with_commit_parts(
                self.repository, self.setup.detector, work, change, by_code
            )
        supported = add_support(self.setup, change, by_code, statements)
        assessment, detector, support = supported.assessment, supported.detector, supported.support
        edited, errors = self._edited_setup(work.span, change)
        notices = [problem for statement in statements for problem in statement.problems]
        notices += [f"This change edits {path}, which counts only once merged." for path in edited]
        result = replace(
            self._describe(work.span),
            score=assessment.score,
            skipped=assessment.skipped,
            declarations=unique([*outside, *(d for s in statements for d in s.all_declarations)]),
            weak_signals=unique(signal for s in statements for signal in s.weak_signals),
            notices=unique(notices),
            message_score=support.score,
            message_support=support.logit,
            tipped_by=support.source if supported.tipped else None,
        )
        paths = set(change.paths if wholly else ())
        if result.declarations and not wholly:
            paths |= declared_paths(self.repository, work.statements, change.paths)
        tracing = Tracing(self.repository, self.setup, detector, self.looks_back)
        divisions = tracing.divide(work, change.files, assessment, None if wholly else paths)
        result = replace(result, notices=[*result.notices, *held_notices(divisions)])
        # Declared code must not add to the strength of a finding beside it.
        score = next(
            (own.score for own in divisions if own.score is not None and own.suspect),
            assessment.score,
        )
        result = replace(result, rarity=detector.rarity(score) if assessment.flagged else None)
        target = self.setup.source if self.setup.guarded else None
        scored = [
            ScoredFile(
                file.path, groups, find_ignores(file, target), division, partial(str, file.text)
            )
            for file, groups, division in zip(
                change.files, assessment.files, divisions, strict=True
            )
            if groups
        ]
        case = Case(result, wholly, frozenset(paths), setup_errors=errors)
        return judge(self.setup, replace(case, works=[work]), scored)

    def _edited_setup(self, span: Span, change: Change) -> tuple[list[str], tuple[str, ...]]:
        """Return the paths with which the change edits its own setup, and the errors it brings."""
        edited: list[str] = []
        try:
            if self.setup.guarded:
                edited += edited_setup(self.repository, self.setup, span, change.paths)
        except ConfigError as error:
            return edited, (str(error),)
        return edited, ()
