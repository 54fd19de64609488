"""Divide files that are declared in part into their declared lines and the rest."""

from collections.abc import Sequence
from dataclasses import replace

from msgspec import Struct

from codeaudit.core.changes import MIN_CHANGE_LINES, Change, FileChange, Range, to_lines, to_ranges
from codeaudit.core.findings import Group, Status
from codeaudit.detection.detector import Detector
from codeaudit.git.repository import Repository
from codeaudit.plumbing.text import split_lines
from codeaudit.provenance.lines import declared_lines
from codeaudit.provenance.statement import Work


class Division(Struct, frozen=True):
    declared: tuple[Range, ...]
    filled: tuple[Range, ...]
    """These are the declared lines that are not blank."""
    suspect: tuple[Range, ...]
    """These are the other lines that are still flagged when they are judged alone."""
    score: float | None = None
    """The undeclared lines of all files got this score when they were judged alone."""

    def statuses(self, groups: Sequence[Group]) -> list[Status]:
        declared, suspect = set(to_lines(self.declared)), set(to_lines(self.suspect))
        return [_status(group, declared, suspect) for group in groups]


def divide(
    repository: Repository,
    detector: Detector,
    files: Sequence[tuple[FileChange, Work | None, bool]],
    as_tree: bool = False,
) -> list[Division]:
    """Each file comes with the work that may declare some of it, and whether it is in doubt.

    Declared code must not lower the bar for the code beside it, so that is judged again alone.
    """
    declared = [
        declared_lines(repository, work, file) if work else set() for file, work, _ in files
    ]
    rest = [
        replace(file, added=to_ranges(n for n in to_lines(file.added) if in_doubt and n not in own))
        for (file, _, in_doubt), own in zip(files, declared, strict=True)
    ]
    (alone,) = detector.assess([Change([f for f in rest if f.added])], as_tree, with_evidence=False)
    judged, divisions = iter(alone.files), []
    for file, numbers in zip(rest, map(sorted, declared), strict=True):
        lines = split_lines(file.text) if numbers else []
        filled = to_ranges(number for number in numbers if lines[number - 1].strip())
        flagged = [group for group in next(judged) if group.flagged] if file.added else []
        suspect = tuple(span for group in flagged for span in group.ranges)
        divisions.append(Division(to_ranges(numbers), filled, suspect, alone.score))
    return divisions


def _status(group: Group, declared: set[int], suspect: set[int]) -> Status:
    lines = set(to_lines(group.ranges))
    rest = lines - declared
    mostly_declared = 2 * len(rest) <= len(lines)
    if group.flagged and rest & suspect and (len(rest) >= MIN_CHANGE_LINES or not mostly_declared):
        return Status.UNDECLARED
    return Status.DECLARED if mostly_declared or (group.flagged and rest < lines) else Status.CLEAR
