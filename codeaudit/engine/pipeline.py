"""From spans to results: load the new code, score it, trace its declarations, and judge it."""

from collections.abc import Sequence
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from codeaudit.config.setup import Setup, edited_setup
from codeaudit.core.changes import Change, FileChange
from codeaudit.core.errors import ConfigError
from codeaudit.core.results import ChangeResult, Report, Scope
from codeaudit.detection.detector import Assessment
from codeaudit.diffs.loading import load_changes, outline_changes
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

Loaded = Sequence[tuple[Work, Change]]


class Pipeline(Struct, frozen=True):
    repository: Repository
    setup: Setup
    looks_back: bool = True
    """Without this, history is not searched for flagged code. That is quick, and never laxer."""

    def together(
        self, works: Sequence[Work], only: frozenset[str] | None = None, score: bool = True
    ) -> Report:
        """Judge all works as one change. With `score` off, every file counts as out of time."""
        load, selection = load_changes if score else outline_changes, self.setup.selection
        changes = load(
            self.repository, [work.span for work in works], replace(selection, only=only)
        )
        # Branches that share commits bring the same lines, which count once.
        files: dict[FileChange, None] = {}
        loaded = []
        for work, change in zip(works, changes, strict=True):
            own = [file for file in change.files if file not in files]
            files |= dict.fromkeys(own)
            loaded.append((work, Change(own, change.skipped, change.paths)))
        skipped = unique(file for change in changes for file in change.skipped)
        whole = Change(list(files), skipped)
        (assessment,) = self.setup.detector.assess([whole])
        return self._report(Scope.CHANGE, [self._judge(loaded, whole, assessment)])

    def apart(self, works: Sequence[Work], score: bool = True) -> Report:
        """Judge each work as a change of its own, so that none can hide behind another."""
        load = load_changes if score else outline_changes
        changes = load(self.repository, [work.span for work in works], self.setup.selection)
        assessed = zip(works, changes, self.setup.detector.assess(changes), strict=True)
        results = [
            self._judge([(work, change)], change, scores) for work, change, scores in assessed
        ]
        return self._report(Scope.CHANGE, results)

    def each(self, commits: Sequence[str], progress: Progress) -> Report:
        """Judge every commit as a change of its own."""
        statements = gather(self.repository, commits, self.setup.signatures)
        spans = commit_spans(self.repository, commits)
        jobs = chunks([Work(s, {s.commit: statements[s.commit]}) for s in spans], _COMMITS_A_JOB)
        worker = replace(self, setup=self.setup.for_worker) if len(jobs) > 1 else self
        running = run_jobs(worker._judge_each, jobs, self.setup.settings.jobs)
        finished = progress(running, len(jobs), "Scanning commits")
        return self._report(Scope.COMMITS, [result for results in finished for result in results])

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
                replace(self, looks_back=work.reverts)._judge([(work, change)], change, scores)
                for work, change, scores in assessed
            ]
        except UnreadableError as error:
            # Name the commits that cannot be read, and still judge the others.
            if len(works) == 1:
                return [replace(self._describe(spans), error=str(error))]
            return [result for work in works for result in self._judge_each([work])]

    def _describe(self, spans: Sequence[Span]) -> ChangeResult:
        description = ", ".join(span.description for span in spans)
        if len(spans) != 1:
            return ChangeResult(self.repository.name, None, description)
        (span,) = spans
        subject, commits = (
            subject_of(span, self.setup.request),
            commits_of(spans, self.setup.request),
        )
        return ChangeResult(
            self.repository.name, span.commit, description, subject, span.month, commits=commits
        )

    def _judge(self, loaded: Loaded, whole: Change, by_code: Assessment) -> ChangeResult:
        statements = [statement for work, _ in loaded for statement in work.statements.values()]
        supported = add_support(self.setup, whole, by_code, statements)
        assessment, detector, support = supported.assessment, supported.detector, supported.support
        outside = self.setup.request.declared
        covering = [found for found in outside if self.setup.settings.policy.accepts(found.form)]
        wholly = bool(covering or (statements and all(s.declarations for s in statements)))
        edited, errors = self._edited_setup(loaded)
        notices = [problem for statement in statements for problem in statement.problems]
        notices += [f"This change edits {path}, which counts only once merged." for path in edited]
        result = replace(
            self._describe([work.span for work, _ in loaded]),
            score=assessment.score,
            skipped=assessment.skipped,
            declarations=unique([*outside, *(d for s in statements for d in s.all_declarations)]),
            weak_signals=unique(signal for s in statements for signal in s.weak_signals),
            notices=unique(notices),
            message_score=support.score,
            message_support=support.logit,
            tipped_by=support.source if supported.tipped else None,
        )
        files = [file for _, change in loaded for file in change.files]
        paths = {path for _, change in loaded for path in change.paths if wholly}
        if result.declarations and not wholly:
            for work, change in loaded:
                paths |= declared_paths(self.repository, work.statements, change.paths)
        tracing = Tracing(self.repository, self.setup, detector, self.looks_back)
        divisions = tracing.divide(loaded, assessment, None if wholly else paths)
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
            for file, groups, division in zip(files, assessment.files, divisions, strict=True)
            if groups
        ]
        case = Case(result, wholly, frozenset(paths), setup_errors=errors)
        works = [work for work, _ in loaded]
        return judge(self.setup, replace(case, works=works), scored)

    def _edited_setup(self, loaded: Loaded) -> tuple[list[str], tuple[str, ...]]:
        """Return the paths with which the change edits its own setup, and the errors it brings."""
        edited: list[str] = []
        errors = []
        for work, change in loaded if self.setup.guarded else ():
            try:
                edited += edited_setup(self.repository, self.setup, work.span, change.paths)
            except ConfigError as error:
                errors.append(str(error))
        return edited, tuple(errors)
