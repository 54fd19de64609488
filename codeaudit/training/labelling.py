"""Label a repository's own history, by rule, from commit metadata."""

import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from codeaudit.core.changes import to_lines
from codeaudit.git.repository import GitError, Repository, to_text
from codeaudit.plumbing.text import split_lines
from codeaudit.provenance.commits import read_statements
from codeaudit.training.clones import family_of, labelled_changes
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
_HUMAN_DATES = ("2018-01-01", "2022-06-01")
_MODERN_DATES = ("2024-01-01", "2026-01-01")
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
        for start in range(0, len(commits), _CHUNK):
            sizes = {
                Row(project.repo, commit, language, label, agents[commit]): added
                for commit, language, added in _added_lines(
                    repository, commits[start : start + _CHUNK]
                )
                if lines.start <= added <= 2 * lines.stop
            }
            for row, files in labelled_changes(repository, list(sizes)):
                if _is_usable(files, sizes[row], lines, seen):
                    kept.append(row)
            if len(kept) >= _CAPS[label]:
                break
        rows += kept[: _CAPS[label]]
    return rows


def _log(repository: Repository, *options: str) -> Iterator[list[str]]:
    """Id, commit date, author and message of each commit that is no merge."""
    shape = "--format=%x00%H%x00%cs%x00%an <%ae>%x00%B"
    fields = iter(repository.text("rev-list", "--no-merges", shape, *options).split("\0")[1:])
    return map(list, zip(fields, fields, fields, fields, strict=False))


def _declared(repository: Repository) -> dict[str, str]:
    """From every ref. A squash of several commits may be mostly a person's work."""
    log = _log(repository, "--all", f"--since={_HUMAN_DATES[1]}")
    commits = [commit for commit, _, _, message in log if not _SQUASHED.search(message)]
    statements = read_statements(repository, commits).items()
    return {commit: said.declarations[0].agent for commit, said in statements if said.declarations}


def _undeclared(repository: Repository, since: str, before: str) -> dict[str, str]:
    """From the default branch, by people, with not even a weak signal."""
    log = _log(repository, "HEAD", "--")
    commits = [
        commit
        for commit, date, author, _ in log
        if since <= date < before and "[bot]" not in author
    ]
    statements = read_statements(repository, commits).items()
    return {
        commit: "-" for commit, said in statements if not (said.declarations or said.weak_signals)
    }


def _added_lines(repository: Repository, commits: Sequence[str]) -> Iterator[tuple[str, str, int]]:
    """Each commit's main language, and the lines that git counts as added in it."""
    arguments = ("diff-tree", "--stdin", "-r", "--numstat", "-z", "--no-renames", "--no-textconv")
    try:
        output = repository.run(*arguments, stdin="".join(f"{c}\n" for c in commits).encode())
    except GitError:
        # One commit with a missing object must not cost the others.
        for commit in commits if len(commits) > 1 else ():
            yield from _added_lines(repository, [commit])
        return
    added: dict[str, Counter[str]] = {}
    for record in to_text(output).split("\0")[:-1]:
        count, _, rest = record.partition("\t")
        if not rest:
            counts = added[record] = Counter()
        elif count.isdigit() and (family := family_of(rest.partition("\t")[2])):
            counts[family] += int(count)
    for commit, counts in added.items():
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
