"""Judge the commits of a range as parts of it, so that people's commits do not hide an AI's."""

from msgspec.structs import replace

from codeaudit.core.changes import Change
from codeaudit.detection.detector import Assessment, Detector, logit
from codeaudit.git.repository import Repository
from codeaudit.provenance.lines import trace_files
from codeaudit.provenance.statement import Work

# Among more, a commit needs so high a score that its files would flag the change anyway.
_MOST_COMMITS = 100


def with_commit_parts(
    repository: Repository, detector: Detector, work: Work, change: Change, assessment: Assessment
) -> tuple[Change, Assessment]:
    """Tracing takes time, so it is done only if some group that is not flagged scores high."""
    scores = (group.score for group in assessment.groups if not group.flagged)
    is_doubtful = logit(max(scores, default=0)) > detector.thresholds.tree
    if not (is_doubtful and 1 < len(work.statements) <= _MOST_COMMITS):
        return change, assessment
    written, files = trace_files(repository, work, change.files), []
    for file in change.files:
        runs = written.get(file.path, ())
        commits = tuple((run.lines, run.origin.commit) for run in runs if run.origin)
        files.append(replace(file, commits=commits))
    change = replace(change, files=files)
    return change, detector.assess([change])[0]
