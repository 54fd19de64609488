"""Gather rows from tables of commits and lists of repositories, keeping held-out owners out."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from msgspec import Struct

from codeaudit.core.errors import CodeauditError
from codeaudit.detection.header import ModelFile
from codeaudit.detection.model import load_model
from codeaudit.git.mining import ref_targets
from codeaudit.plumbing.progress import Progress
from codeaudit.plumbing.text import decode
from codeaudit.plumbing.workers import run_jobs
from codeaudit.training.clones import Clones
from codeaudit.training.labelling import CAPS, Project, cap_owners, label_history
from codeaudit.training.table import (
    Row,
    by_repository,
    column_names,
    read_records,
    read_table,
    write_table,
)

_OWNER_HASH = re.compile(r"[0-9a-f]{16}")
_ANSWERS = {"yes": True, "true": True, "no": False, "false": False, "": False}


def _owner_hash(repo: str) -> str:
    return hashlib.sha256(repo.partition("/")[0].lower().encode()).hexdigest()[:16]


@dataclass(frozen=True, slots=True)
class Holdout:
    """Owners to keep out of training. A repository that has one of their commits is a fork."""

    owner_hashes: frozenset[str] = frozenset()
    commits: tuple[str, ...] = ()

    @classmethod
    def read(cls, paths: Sequence[Path]) -> "Holdout":
        """Each file is a table of commits, or owners, one a line, by name or by hash."""
        owners, commits = set(), []
        for path in paths:
            if "commit" in column_names(path):
                rows = read_table(path)
                owners |= {_owner_hash(row.repo) for row in rows}
                commits += [row.commit for row in rows]
            else:
                names = decode(path.read_bytes()).split()
                owners |= {
                    name if _OWNER_HASH.fullmatch(name) else _owner_hash(name) for name in names
                }
        return cls(frozenset(owners), tuple(commits))

    def covers(self, repo: str, clones: Clones) -> bool:
        if _owner_hash(repo) in self.owner_hashes:
            return True
        return bool(self.commits and clones.open(repo).describe_objects(self.commits))


def read_projects(path: Path) -> list[Project]:
    projects = []
    for place, record in read_records(path, ("repo",)):
        if (answer := record.get("ai_free", "").lower()) not in _ANSWERS:
            raise CodeauditError(f"{place}: ai_free is '{answer}', not yes or no")
        projects.append(Project(record["repo"], _ANSWERS[answer]))
    return projects


class Gathered(Struct, frozen=True):
    rows: list[Row]
    held_out: list[str]
    missing: list[str]
    """These repositories have no clone, and none was to be made."""


def gather_rows(
    paths: Sequence[Path],
    clones: Clones,
    offline: bool,
    holdout: Holdout,
    work: Path,
    seed: int,
    jobs: int,
    progress: Progress,
) -> Gathered:
    """A file without commits lists projects. Those that no table has commits of are labelled."""
    tables = [path for path in paths if "commit" in column_names(path)]
    rows = [row for path in tables for row in read_table(path)]
    projects = [project for path in paths if path not in tables for project in read_projects(path)]
    repos = list(dict.fromkeys([*by_repository(rows), *(project.repo for project in projects)]))
    missing = [repo for repo in repos if offline and not clones.has(repo)]
    repos = [repo for repo in repos if repo not in missing]
    covered = progress(
        run_jobs(partial(holdout.covers, clones=clones), repos, jobs), len(repos), "Checking owners"
    )
    held_out = [repo for repo, is_covered in zip(repos, covered, strict=True) if is_covered]
    left_out = {*held_out, *missing}
    skipped = left_out.union(by_repository(rows))
    projects = [project for project in projects if project.repo not in skipped]
    labelled = run_jobs(partial(_labelled, clones=clones, work=work, seed=seed), projects, jobs)
    found = progress(labelled, len(projects), "Labelling commits")
    rows += cap_owners([row for its in found for row in its])
    unique = {(row.repo, row.commit, row.language): row for row in rows if row.repo not in left_out}
    return Gathered(list(unique.values()), held_out, missing)


def _labelled(project: Project, clones: Clones, work: Path, seed: int) -> list[Row]:
    """Kept on disk until the repository's refs move, or the bundled model changes."""
    repository, bundled = clones.open(project.repo), ModelFile.at()
    state = repr((project, seed, CAPS, bundled.digest, ref_targets(repository)))
    path = work / f"labels-{hashlib.sha256(state.encode()).hexdigest()[:16]}.tsv"
    if not path.exists():
        wording = load_model(bundled).message
        try:
            write_table(path, label_history(repository, project, seed, wording))
        except CodeauditError as error:
            raise CodeauditError(f"cannot label {project.repo}: {error}") from error
    return read_table(path)
