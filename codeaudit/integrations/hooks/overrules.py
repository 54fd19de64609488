"""Remember in the clone which commits were overruled, so that their push needs no second word.

A commit has no id while its hooks run. It is known again by its tree, or after a rebase by the
hash of its patch. Nothing here is pushed, so a server decides for itself.
"""

from contextlib import suppress
from pathlib import Path

from codeaudit.core.results import Report
from codeaudit.git.patches import patch_ids
from codeaudit.git.pending import staged_keys
from codeaudit.git.repository import Repository
from codeaudit.plumbing.sequences import unique
from codeaudit.plumbing.text import decode, split_lines


def record_overrule(repository: Repository, reason: str) -> None:
    lines = (f"{key} {' '.join(reason.split())}\n" for key in staged_keys(repository))
    with suppress(OSError), _file(repository).open("a", encoding="utf-8", errors="replace") as file:
        file.writelines(lines)


def recorded_overrule(repository: Repository, report: Report) -> str | None:
    """Return the reasons, if every objection in the report is to overruled commits alone."""
    objections = report.violations or [f for change in report.changes for f in change.findings]
    if not objections or not all(f.commits for f in objections) or not _file(repository).is_file():
        return None
    recorded = dict(
        line.partition(" ")[::2] for line in split_lines(decode(_file(repository).read_bytes()))
    )
    commits = unique(commit for finding in objections for commit in finding.commits)
    trees = repository.describe_objects(f"{commit}^{{tree}}" for commit in commits)
    patches = patch_ids(repository, commits)
    reasons = [
        recorded.get(trees[f"{commit}^{{tree}}"][0]) or recorded.get(patches.get(commit, ""), "")
        for commit in commits
    ]
    return f"{'; '.join(unique(reasons))} (given at commit time)" if all(reasons) else None


def _file(repository: Repository) -> Path:
    return repository.common_dir / "codeaudit-overruled-commits"
