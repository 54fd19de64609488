"""Turn what a user typed into the two sides of a change."""

import os
import re
import time
from collections.abc import Iterable, Sequence
from enum import Enum

from msgspec import Struct

from codeaudit.core.errors import CodeauditError
from codeaudit.git.repository import Repository, UnreadableError, to_bytes, to_text

_SCISSORS = " ------------------------ >8 ------------------------\n"
_AUTHOR_TIME = re.compile(rb"\nauthor .*> (\d{1,10}) ")
_DEEPEN = "this clone is shallow: run `git fetch --unshallow` (in GitHub Actions, `fetch-depth: 0`)"


class Uncommitted(Enum):
    INDEX = "index"
    WORK_TREE = "work tree"


class Span(Struct, frozen=True):
    """The lines that `head` has and none of `bases` has. Without a base, all of `head`."""

    bases: tuple[str, ...]
    head: str | Uncommitted
    description: str
    subject: str = ""
    """Only a single commit has a subject and a date. They are shown, and never scored."""
    onto: str | None = None
    """The change is meant for this branch tip, where that is not its first base."""
    date: str = ""

    @property
    def month(self) -> str:
        return self.date[:-3]

    @property
    def target(self) -> str | None:
        return self.onto or next(iter(self.bases), None)

    @property
    def commit(self) -> str | None:
        return self.head if isinstance(self.head, str) else None


def find_commit(repository: Repository, revision: str) -> str | None:
    # Peeled in a second step, since `:/text` would swallow a `^{commit}` suffix.
    verify = ("rev-parse", "--verify", "--quiet", "--end-of-options")
    if revision.startswith(":/"):
        revision = repository.text(*verify, revision, accept=(0, 1))
    if not revision or revision.startswith("^"):
        return None
    ask = repository.query if revision == "HEAD" else repository.run
    return to_text(ask(*verify, f"{revision}^{{commit}}", accept=(0, 1))).strip() or None


def resolve(repository: Repository, revision: str) -> str:
    if commit := find_commit(repository, revision):
        return commit
    if revision == "HEAD":
        raise CodeauditError("this repository has no commits yet")
    raise _unknown(repository, revision)


def _unknown(repository: Repository, revision: str) -> CodeauditError:
    hint = f"; {_DEEPEN}, or fetch that revision by name" if repository.is_shallow else ""
    if revision and os.path.lexists(repository.directory / revision):
        hint = f"; to scan a path, write `scan -- {revision}`"
    return CodeauditError(f"'{revision}' names no commit in this repository{hint}")


def merge_bases(
    repository: Repository, base: str, head: str, others: Sequence[str] = ()
) -> tuple[str, ...]:
    """Find where `head` left `base` and the `others`, taken together."""
    if {base, *others} == {head}:
        return (head,)
    if found := repository.text("merge-base", "--all", head, base, *others, accept=(0, 1)).split():
        return tuple(found)
    cause = _DEEPEN if repository.is_shallow else "their histories are unrelated"
    raise CodeauditError(f"{base[:12]} and {head[:12]} have no merge base: {cause}")


def parse_span(repository: Repository, revisions: str) -> Span:
    """`A..B` and `A...B` cover what B adds since the merge base; anything else is one commit."""
    left, dots, right = revisions.partition("..." if "..." in revisions else "..")
    if not dots:
        spans = commit_spans(repository, [resolve(repository, left)])
        require_parents(repository, spans)
        return spans[0]
    base, head = (resolve(repository, side or "HEAD") for side in (left, right))
    return Span(merge_bases(repository, base, head), head, revisions, onto=base)


def commit_spans(repository: Repository, commits: Sequence[str]) -> list[Span]:
    """Set each commit against its true parents, which `rev-list` hides at a shallow boundary."""
    objects = repository.read_objects(commits)
    return [_commit_span(commit, objects[commit]) for commit in commits]


def _commit_span(commit: str, content: bytes) -> Span:
    description = f"commit {commit[:12]}"
    return Span(_parents(content), commit, description, _subject(content), date=_date(content))


def _date(commit: bytes) -> str:
    authored = _AUTHOR_TIME.search(commit.partition(b"\n\n")[0])
    return time.strftime("%Y-%m-%d", time.gmtime(int(authored[1]))) if authored else ""


def _subject(commit: bytes) -> str:
    return to_text(commit.partition(b"\n\n")[2].partition(b"\n")[0])


def _parents(commit: bytes) -> tuple[str, ...]:
    parents = []
    # Git takes only the lines straight after the tree as parents.
    for line in commit.split(b"\n")[1:]:
        if not line.startswith(b"parent "):
            break
        parents.append(to_text(line[7:]))
    return tuple(parents)


def with_parents(repository: Repository, steps: list[Span]) -> list[Span]:
    """At the edge of a shallow clone, a commit has no parent to compare with."""
    if not repository.is_shallow:
        return steps
    present = repository.describe_objects(base for step in steps for base in step.bases)
    return [step for step in steps if all(base in present for base in step.bases)]


def require_parents(repository: Repository, spans: Sequence[Span]) -> None:
    """Without its parent, a commit would seem to add its whole tree."""
    if repository.is_shallow:
        parents = [base for span in spans for base in span.bases]
        present = repository.describe_objects(parents)
        if absent := [parent for parent in parents if parent not in present]:
            raise UnreadableError(
                f"the parent commit {absent[0][:12]} is missing; {_DEEPEN}, "
                "or `git fetch --deepen=1`"
            )


def pending_commit(repository: Repository, message: str) -> tuple[str, str]:
    """Return the author and the message that git would store for the commit in the making."""
    author = repository.text("var", "GIT_AUTHOR_IDENT")
    if not (draft := to_bytes(message.partition(_SCISSORS)[0])):
        return author, ""
    cleanup = repository.config(r"^commit\.cleanup$").get("commit.cleanup", "default")
    # Git tells a hook that it opened no editor, as with -m, and then keeps the lines with #.
    was_edited = os.environ.get("GIT_EDITOR") != ":"
    strip = ["--strip-comments"] * (cleanup == "strip" or (cleanup == "default" and was_edited))
    return author, to_text(repository.run("stripspace", *strip, stdin=draft))


def staged_span(repository: Repository) -> Span:
    """While a merge is being concluded, what the other side brings is not new."""
    if not repository.has_work_tree:
        raise CodeauditError("--staged needs a work tree, and this repository is bare")
    return Span(_pending_parents(repository), Uncommitted.INDEX, "the staged changes")


def _pending_parents(repository: Repository) -> tuple[str, ...]:
    head, merging = find_commit(repository, "HEAD"), repository.git_dir / "MERGE_HEAD"
    return (*([head] if head else []), *(merging.read_text().split() if merging.exists() else []))


def branch_span(repository: Repository, tips: Sequence[str], name: str) -> Span:
    """Set this branch and its uncommitted work against its target, which is the first tip."""
    head, *merging = _pending_parents(repository) or (None,)
    if head is None:
        return Span((), Uncommitted.WORK_TREE, "the uncommitted work")
    target, *others = tips or [head]
    bases = merge_bases(repository, target, head, others)
    subject = "the uncommitted work" if bases == (head,) else "this branch and its uncommitted work"
    bases = (*bases, *filter(None, merging))
    return Span(bases, Uncommitted.WORK_TREE, f"{subject} against {name}", onto=target)


def span_beyond(
    repository: Repository, tip: str, known: Sequence[str], description: str
) -> Span | None:
    """Return what `tip` adds to the known revisions, which may be options such as `--tags`."""
    listed = repository.text("rev-list", "--boundary", tip, "--not", *known, "--").split()
    bases = [commit[1:] for commit in listed if commit.startswith("-")]
    return Span(tuple(independent(repository, bases)), tip, description) if listed else None


def independent(repository: Repository, commits: Sequence[str]) -> list[str]:
    """Keep the commits that are no ancestor of another."""
    if len(commits) < 2:
        return list(commits)
    return to_text(repository.query("merge-base", "--independent", *commits)).split()


def is_ancestor(repository: Repository, commit: str, tip: str) -> bool:
    return not repository.run("rev-list", "--max-count=1", commit, "--not", tip, "--")


def parents_beyond(
    repository: Repository, tips: Iterable[str], known: Iterable[str]
) -> dict[str, list[str]]:
    """Map each commit that the tips add to the known commits to its parents."""
    lines = "".join([*(f"{tip}\n" for tip in tips), *(f"^{commit}\n" for commit in known)])
    listed = to_text(repository.recall("rev-list", "--parents", "--stdin", stdin=lines.encode()))
    return {commit: parents for commit, *parents in map(str.split, listed.splitlines())}


def span_commits(repository: Repository, span: Span) -> list[str]:
    """List the commits whose work the span covers, newest first."""
    tip = span.commit or find_commit(repository, "HEAD")
    if not tip or tip in span.bases:
        return []
    return to_text(repository.recall("rev-list", tip, "--not", *span.bases, "--")).split()


def ancestors(repository: Repository, tip: str) -> list[str]:
    """List a commit and all before it, each before its parents."""
    return repository.text("rev-list", "--topo-order", tip, "--").split()


def commit_times(repository: Repository, tip: str, *filters: str) -> dict[str, int]:
    """Return when each commit up to `tip` was committed, newest first."""
    listed = repository.text("rev-list", "--timestamp", tip, *filters).split()
    return dict(zip(listed[1::2], map(int, listed[::2]), strict=True))


def first_to_hold(repository: Repository, tip: str, blob: str) -> str | None:
    options = ("--format=%H", "--no-patch", "--no-show-signature", "--no-renames")
    found = repository.text("log", *options, f"--find-object={blob}", tip, "--").split()
    return found[-1] if found else None


def has_refs(repository: Repository, prefix: str) -> bool:
    return bool(repository.run("for-each-ref", "--count=1", prefix))


def list_commits(repository: Repository, revisions: str) -> list[str]:
    """List the commits of a range, newest first. As for `scan`, three dots mean the same as two."""
    revisions = revisions.replace("...", "..")
    sides = revisions.split("..")
    for side in sides:
        resolve(repository, side or ("HEAD" if len(sides) > 1 else ""))
    return repository.text("rev-list", "--end-of-options", revisions, "--").split()


def resolve_all(repository: Repository, names: Iterable[str]) -> list[str]:
    peeled = {name: f"{name}^{{commit}}" for name in names}
    found = repository.describe_objects(peeled.values())
    for name, commit in peeled.items():
        if commit not in found:
            raise _unknown(repository, name)
    return list(dict.fromkeys(found[commit][0] for commit in peeled.values()))


def list_subjects(
    repository: Repository, tips: Sequence[str], count: int
) -> dict[str, tuple[str, str]]:
    """Return the first parent and the subject of the latest commits up to these tips."""
    options = ("--stdin", f"-{count}", "--format=%P%n%s")
    lines = to_text(repository.run("rev-list", *options, stdin=to_bytes("\n".join(tips)))).split(
        "\n"
    )
    rows = zip(lines[::3], lines[1::3], lines[2::3], strict=False)
    return {
        head.split()[1]: (parents.partition(" ")[0], subject) for head, parents, subject in rows
    }
