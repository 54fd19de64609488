"""What training asks of git: long logs, line counts of many commits, and files made commits."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import msgspec

from codeaudit.git.repository import Repository, run_git, to_text
from codeaudit.plumbing.text import decode


class Logged(msgspec.Struct, frozen=True):
    id: str
    month: str
    author: str
    message: str


def read_log(repository: Repository, *revisions: str) -> Iterator[Logged]:
    """The commits that are no merges. Pull-request refs repeat one for each rebase: one counts."""
    shape = "--format=%x00%H%x00%cs%x00%at %s%x00%an <%ae>%x00%B"
    options = ("--no-merges", "--ignore-missing", shape)
    fields = repository.text("rev-list", *options, *revisions, "--").split("\0")[1:]
    seen = set()
    for commit, day, written, author, message in zip(*[iter(fields)] * 5, strict=True):
        if written not in seen:
            seen.add(written)
            yield Logged(commit, day[:7], author, message)


def touched_files(
    repository: Repository, pathspecs: Sequence[str], commits: Sequence[str]
) -> list[tuple[str, list[str]]]:
    """This reads no file's content, so it is far cheaper than counting lines."""
    return _diff_tree(repository, commits, "--name-only", "--", *pathspecs)


def added_lines(
    repository: Repository, pathspecs: Sequence[str], commits: Sequence[str]
) -> list[tuple[str, dict[str, int]]]:
    """For each commit and file, the lines that git counts as added."""
    options = ("--numstat", "--diff-filter=d", "--", *pathspecs)
    found = []
    for commit, records in _diff_tree(repository, commits, *options):
        counts = (record.split("\t", 2) for record in records)
        found.append((commit, {path: int(count) for count, _, path in counts if count.isdigit()}))
    return found


def _diff_tree(
    repository: Repository, commits: Sequence[str], *options: str
) -> list[tuple[str, list[str]]]:
    """Each commit that touches a matching file, and git's record for each such file."""
    arguments = ("--stdin", "-r", "-z", "--format=%x00%x00%H", "--no-textconv", "--no-renames")
    listed = "\n".join([*commits, ""]).encode()
    output = to_text(repository.run("diff-tree", *arguments, *options, stdin=listed))
    parts = (part.strip("\0").split("\0") for part in output.split("\0\0")[1:])
    return [(commit, [it.removeprefix("\n") for it in records]) for commit, *records in parts]


def read_messages(repository: Repository, commits: Iterable[str]) -> dict[str, str]:
    objects = repository.read_objects(commits).items()
    return {commit: decode(content).partition("\n\n")[2] for commit, content in objects}


def newest(repository: Repository, commits: Iterable[str]) -> str:
    listed = repository.run("rev-list", "--no-walk", "--stdin", stdin="\n".join(commits).encode())
    return listed.split()[0].decode()


def ref_targets(repository: Repository) -> str:
    return repository.text("for-each-ref", "--format=%(objectname)")


def import_files(directory: Path, files: Sequence[Path]) -> list[str]:
    """Make a repository with one parentless commit for each file, and return their ids."""
    run_git(Path(), "init", "--quiet", "--bare", "--template=", str(directory))
    stream = bytearray()
    for mark, file in enumerate(files, 1):
        content = file.read_bytes()
        header = (
            f"reset refs/heads/files\ncommit refs/heads/files\nmark :{mark}\n"
            f"committer codeaudit <> {mark} +0000\ndata 0\n"
            f"M 644 inline file{file.suffix}\ndata {len(content)}\n"
        )
        stream += header.encode() + content + f"\n\nget-mark :{mark}\n".encode()
    return run_git(directory, "fast-import", "--quiet", stdin=bytes(stream)).decode().split()
