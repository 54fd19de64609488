"""Label a repository's own history, by rule, from commit metadata."""

import random
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import islice, zip_longest
from typing import TypeVar

import msgspec

from codeaudit.detection.messages import MessageModel
from codeaudit.git.mining import Logged, added_lines, read_log, touched_files
from codeaudit.git.repository import Repository
from codeaudit.languages.registry import FAMILIES
from codeaudit.languages.skips import reason_by_path
from codeaudit.plumbing.sequences import group_by
from codeaudit.provenance.commits import read_statement
from codeaudit.provenance.signatures import Signatures
from codeaudit.training.clones import family_of, kin_of, pathspecs_of, readable
from codeaudit.training.table import BY_AI, Row

Item = TypeVar("Item")

# Commits of one owner in one language. More owners teach more than more commits do.
CAPS = {"ai": 100, "human": 30, "recent": 60, "unverified": 40, "modern": 150, "presumed": 30}
# The first and last month of each human label. Only projects that ban AI give `modern` commits.
_MONTHS = {
    "human": ("2018-01", "2022-05"),
    "recent": ("2022-06", "2023-12"),
    "unverified": ("2024-01", "2024-12"),
    "modern": ("2024-01", "2025-12"),
}
# Added lines and touched files. People's commits count as they came, sweeps included, while a
# very large commit that names an agent is often generated or copied code.
_AI_SIZE = (range(20, 1_501), 25)
_HUMAN_SIZE = (range(10, 5_001), 120)
_CANDIDATES_A_PLACE = 10
_CHUNK = 50
# By then agents wrote much of what is committed, also where no commit declares one.
_PRESUMED_SINCE = "2026-01-01"
_PRESUMED_MESSAGE_LENGTH = 100
_PRESUMED_TRIES = 1_000
# About 3 in 1,000 of people's messages lie this many logits above the regression's floor.
_PRESUMED_LEAD = 1.4
_SQUASHED = re.compile(r"^\* \S.*\n\n(?s:.*)^\* \S.*\n\n|^Squashed commit of", re.MULTILINE)
_HINT = re.compile(
    r"(?i:claude|copilot|codex|chat-?gpt|gpt-?[345]|\bdevin\b|\bjules\b|gemini|\baider\b|openhands"
    r"|cursor ?(?:ai|agent)|coderabbit|\[bot\]|\bvibe)|\bAI\b|\bLLM"
)


class Project(msgspec.Struct, frozen=True):
    repo: str
    ai_free: bool = False
    """The user vouches that no AI wrote its recent commits."""


def label_history(
    repository: Repository, project: Project, seed: int, wording: MessageModel | None
) -> list[Row]:
    """A sample of the commits of each label and language that add enough code.

    Without `wording`, no commit is presumed to be an AI's.
    """
    draw, signatures = random.Random(f"{seed} {project.repo}"), Signatures()
    agents = dict(_declared(repository, signatures))
    # Taking agents in turn keeps the commonest one from crowding out the rest.
    candidates = {"ai": _in_turn(draw.sample(list(agents), len(agents)), agents.get)}
    first_declared = min((commit.month for commit in agents), default="9999")
    history = list(read_log(repository, "HEAD"))
    for label, (first, last) in _MONTHS.items():
        if label != ("unverified" if project.ai_free else "modern"):
            its = [commit for commit in history if first <= commit.month <= last]
            if label == "unverified":
                its = [commit for commit in its if commit.month < first_declared]
            drawn = draw.sample(its, min(len(its), _CANDIDATES_A_PLACE * CAPS[label]))
            candidates[label] = [commit for commit in drawn if _is_by_person(commit, signatures)]
    if wording and not project.ai_free:
        presumed = _presumed(repository, set(agents), wording, draw)
        candidates["presumed"] = _in_turn(presumed, lambda commit: commit.author)
    agent_of = {commit.id: agent for commit, agent in agents.items()}
    return [
        Row(project.repo, commit, language, label, agent_of.get(commit, "-"))
        for label, commits in candidates.items()
        for commit, language in _fitting(repository, label, [commit.id for commit in commits])
    ]


def cap_owners(rows: Sequence[Row]) -> list[Row]:
    """An owner's repositories share one cap, and take turns to fill it."""
    cohorts = group_by(rows, lambda row: (row.owner, row.label, row.language))
    kept = {
        row
        for (_, label, _), its in cohorts.items()
        for row in _in_turn(its, lambda row: row.repo)[: CAPS[label]]
    }
    return [row for row in rows if row in kept]


def _in_turn(items: Iterable[Item], kind: Callable[[Item], object]) -> list[Item]:
    """The first item of each kind, then the second of each, and so on."""
    turns = zip_longest(*group_by(items, kind).values())
    return [item for turn in turns for item in turn if item is not None]


def _declared(repository: Repository, signatures: Signatures) -> Iterator[tuple[Logged, str]]:
    """From every ref, each with its agent. A squash of several may be mostly a person's work."""
    for commit in read_log(repository, "--all", "--since=2023-01-01"):
        declarations = read_statement(commit.author, commit.message, signatures).declarations
        if declarations and not _SQUASHED.search(commit.message):
            yield commit, declarations[0].agent


def _presumed(
    repository: Repository, declared: set[Logged], wording: MessageModel, draw: random.Random
) -> Iterator[Logged]:
    """Undeclared commits whose message reads like an agent's. Their code has no say in this."""
    log = read_log(repository, "--all", f"--since={_PRESUMED_SINCE}")
    worded = [it for it in log if len(it.message) > _PRESUMED_MESSAGE_LENGTH and it not in declared]
    for commit in draw.sample(worded, min(len(worded), _PRESUMED_TRIES)):
        if "[bot]" not in commit.author and not _SQUASHED.search(commit.message):
            logit = wording.logit(commit.message)
            if logit is not None and logit > wording.floor + _PRESUMED_LEAD:
                yield commit


def _is_by_person(commit: Logged, signatures: Signatures) -> bool:
    said = read_statement(commit.author, commit.message, signatures)
    hinted = _HINT.search(commit.message) or "[bot]" in commit.author
    return not (said.declarations or said.weak_signals or hinted)


def _fitting(repository: Repository, label: str, commits: list[str]) -> Iterator[tuple[str, str]]:
    """The first commits of a fitting size in each language, until it has reached its cap."""
    (lines, most_files), cap = _AI_SIZE if label in BY_AI else _HUMAN_SIZE, CAPS[label]
    sources, commits = pathspecs_of(FAMILIES), commits[: _CANDIDATES_A_PLACE * cap]
    touched = readable(partial(touched_files, repository, sources), commits)
    family = cache(lambda path: None if reason_by_path(path) else family_of(path))
    # A header's name does not tell C from C++, so the repository's other files decide.
    used = Counter(family(path) for _, paths in touched for path in paths if path[-2:] != ".h")
    main = {name: max(kin_of(name), key=lambda it: used[it]) for name in FAMILIES}
    taken: Counter[str] = Counter()
    seen = set()

    def by_language(paths: Iterable[str]) -> dict[str, list[str]]:
        grouped = group_by(filter(family, paths), lambda path: main[str(family(path))]).items()
        return {name: its for name, its in grouped if taken[name] < cap and len(its) <= most_files}

    wanted = (commit for commit, paths in touched if by_language(paths))
    while chunk := list(islice(wanted, _CHUNK)):
        for commit, added in readable(partial(added_lines, repository, sources), chunk):
            for language, paths in by_language(added).items():
                # A cherry-pick or a backport adds as many lines to the same files.
                outline = frozenset((path, added[path]) for path in paths)
                if sum(added[path] for path in paths) in lines and outline not in seen:
                    seen.add(outline)
                    taken[language] += 1
                    yield commit, language
