"""Label a repository's own history, by rule, from commit metadata."""

import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from codeaudit.core.changes import to_lines
from codeaudit.git.mining import added_lines, read_log
from codeaudit.git.repository import Repository
from codeaudit.plumbing.sequences import chunks
from codeaudit.plumbing.text import split_lines
from codeaudit.provenance.commits import read_statements
from codeaudit.training.clones import family_of, labelled_changes, readable
from codeaudit.training.rewrites import Files
from codeaudit.training.table import Row

LINES = range(20, 1_501)
_MAX_FILES = 25
_MAX_MOVED = 0.25
_MAX_REPEATED = 0.6
# More commits of one owner teach little; recent human code is the scarcest.
_CAPS = {"ai": 150, "human": 70, "modern": 250}
_TRIES = 8
_CHUNK = 60
_HUMAN_DATES = ("2018-01", "2022-06")
_MODERN_DATES = ("2024-01", "2026-01")
_SQUASHED = re.compile(r"^\* \S.*\n\n(?s:.*)^\* \S.*\n\n|^Squashed commit of", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Project:
    repo: str
    ai_free: bool = False
    """The user vouches that no AI wrote its recent commits."""


def label_history(
    repository: Repository, project: Project, seed: int, lines: range = LINES
) -> list[Row]:
    """A sample of the commits of each label that add enough new code, without near-duplicates."""
    candidates = {"human": _undeclared(repository, *_HUMAN_DATES), "ai": _declared(repository)}
    if project.ai_free:
        candidates["modern"] = _undeclared(repository, *_MODERN_DATES)
    draw, seen, rows = random.Random(f"{seed} {project.repo}"), set[int](), []
    for label, agents in candidates.items():
        commits = draw.sample(sorted(agents), min(len(agents), _CAPS[label] * _TRIES))
        kept: list[Row] = []
        for chunk in chunks(commits, _CHUNK):
            sizes = {
                Row(project.repo, commit, language, label, agents[commit]): added
                for commit, language, added in _main_languages(repository, chunk)
                if lines.start <= added <= 2 * lines.stop
            }
            for row, files in labelled_changes(repository, list(sizes)):
                if _is_usable(files, sizes[row], lines, seen):
                    kept.append(row)
            if len(kept) >= _CAPS[label]:
                break
        rows += kept[: _CAPS[label]]
    return rows


def _declared(repository: Repository) -> dict[str, str]:
    """From every ref. A squash of several commits may be mostly a person's work."""
    log = read_log(repository, "--all", f"--since={_HUMAN_DATES[1]}-01")
    commits = [commit.id for commit in log if not _SQUASHED.search(commit.message)]
    statements = read_statements(repository, commits).items()
    return {commit: said.declarations[0].agent for commit, said in statements if said.declarations}


def _undeclared(repository: Repository, since: str, before: str) -> dict[str, str]:
    """From the default branch, by people, with not even a weak signal."""
    log = read_log(repository, "HEAD")
    commits = [c.id for c in log if since <= c.month < before and "[bot]" not in c.author]
    statements = read_statements(repository, commits).items()
    return {
        commit: "-" for commit, said in statements if not (said.declarations or said.weak_signals)
    }


def _main_languages(
    repository: Repository, commits: Sequence[str]
) -> Iterator[tuple[str, str, int]]:
    """Each commit's main language, and the lines that git counts as added in it."""
    for commit, added in readable(lambda its: added_lines(repository, its), commits):
        counts: Counter[str] = Counter()
        for path, count in added.items():
            if family := family_of(path):
                counts[family] += count
        for language, total in counts.most_common(1):
            yield commit, language, total


def _is_usable(files: Files, git_added: int, lines: range, seen: set[int]) -> bool:
    """Pull-request refs repeat a commit once for each rebase, so `seen` remembers its lines."""
    new = []
    for file in files:
        text = split_lines(file.text)
        new += [text[number - 1].strip() for number in to_lines(file.added)]
    distinct = {hash(line) for line in new if line}
    usable = (
        sum(map(bool, new)) in lines
        and len(files) <= _MAX_FILES
        and len(new) >= (1 - _MAX_MOVED) * git_added
        and len(distinct & seen) <= _MAX_REPEATED * len(distinct)
    )
    if usable:
        seen |= distinct
    return usable
