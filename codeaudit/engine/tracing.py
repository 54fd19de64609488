"""Divide the files of a change into declared lines, lines that the target had, and the rest."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from codeaudit.config.setup import Setup
from codeaudit.core.changes import MIN_CHANGE_LINES, Change, FileChange, to_lines, to_ranges
from codeaudit.core.findings import Group, Origin, Status
from codeaudit.detection.detector import Assessment, Detector
from codeaudit.git.repository import Repository
from codeaudit.plumbing.phrases import count
from codeaudit.provenance.lines import Written, trace_files
from codeaudit.provenance.statement import Work


class Division(Struct, frozen=True):
    file: FileChange
    written: Sequence[Written]
    declared: frozenset[int]
    suspect: frozenset[int]
    """These other lines are still flagged when they are judged alone."""
    held: frozenset[int] = frozenset()
    """The target holds these lines, or once held them."""
    score: float | None = None
    """The other lines of all files got this score, if they were judged alone."""

    @property
    def rest(self) -> list[int]:
        return sorted(set(to_lines(self.file.added)) - self.declared - self.held)

    def apply(self, groups: Sequence[Group]) -> list[Group]:
        origins = {n: own.origin for own in self.written for n in to_lines([own.lines])}
        return [self._settled(group, origins) for group in groups]

    def _settled(self, group: Group, origins: dict[int, Origin | None]) -> Group:
        lines = set(to_lines(group.ranges))
        declared, rest = lines & self.declared, lines - self.declared - self.held
        is_little = len(rest) < MIN_CHANGE_LINES and 2 * len(rest) <= len(lines)
        if group.flagged and rest & self.suspect and not is_little:
            status, deciding = Status.UNDECLARED, rest
        elif 2 * len(declared) >= len(lines) or (group.flagged and declared):
            status, deciding = Status.DECLARED, declared
        else:
            status, deciding = Status.CLEAR, lines - declared
        # Lines that the target had were not first written by this change.
        votes = Counter(None if n in self.held else origins.get(n) for n in sorted(deciding))
        return replace(group, status=status, origin=votes.most_common(1)[0][0])


class Tracing(Struct, frozen=True):
    repository: Repository
    setup: Setup
    detector: Detector
    looks_back: bool

    def divide(
        self,
        work: Work,
        files: list[FileChange],
        assessment: Assessment,
        declared_paths: Collection[str] | None,
    ) -> list[Division]:
        """`declared_paths` have declared work in them, and None stands for all of the change."""
        flagged = {group.path for group in assessment.groups if group.flagged}
        traced = self._worth_tracing(work, files, declared_paths, flagged)
        writers, divisions = trace_files(self.repository, work, traced), []
        for file, groups in zip(files, assessment.files, strict=True):
            written = writers.get(file.path, [])
            declared = to_lines(own.lines for own in written if own.is_declared)
            divisions.append(Division(file, written, frozenset(declared), _flagged_lines(groups)))
        if declared_paths is None or not flagged:
            return divisions
        if any(division.declared for division in divisions):
            divisions = self._judged_alone(divisions)
        if not self.looks_back or not any(own.suspect for own in divisions):
            return divisions
        from codeaudit.engine.precedents import find_held

        doubts = {own.file: sorted(own.suspect) for own in divisions if own.suspect}
        held = find_held(self.repository, self.setup, work, doubts)
        divisions = [
            replace(d, held=frozenset(held.get(d.file, ())) - d.declared) for d in divisions
        ]
        return self._judged_alone(divisions) if held else divisions

    def _worth_tracing(
        self,
        work: Work,
        files: list[FileChange],
        declared_paths: Collection[str] | None,
        flagged: Collection[str],
    ) -> list[FileChange]:
        """One commit needs no tracing. Several are traced only for a declaration or a finding."""
        if len(work.statements) == 1:
            return files
        if declared_paths is None or not (declared_paths or self.looks_back):
            return []
        # A flagged file may be a declared one under a new name.
        return [file for file in files if file.path in declared_paths or file.path in flagged]

    def _judged_alone(self, divisions: list[Division]) -> list[Division]:
        """Code that is declared or not new must not lower the bar for the code beside it."""
        rest = [replace(own.file, added=to_ranges(own.rest)) for own in divisions]
        (alone,) = self.detector.assess([Change([f for f in rest if f.added])], with_evidence=False)
        judged = iter(alone.files)
        return [
            replace(
                own, suspect=_flagged_lines(next(judged) if file.added else []), score=alone.score
            )
            for own, file in zip(divisions, rest, strict=True)
        ]


def held_notices(divisions: Sequence[Division]) -> Iterator[str]:
    if lines := sum(len(own.held.intersection(to_lines(own.file.added))) for own in divisions):
        yield f"Not counted as new: {count(lines, 'line')} that the target holds or once held."


def _flagged_lines(groups: Sequence[Group]) -> frozenset[int]:
    return frozenset(to_lines(span for group in groups if group.flagged for span in group.ranges))
