"""What training asks of git: long logs, line counts of many commits, and files made commits."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import msgspec

from codeaudit.git.repository import Repository, run_git, to_text


class Logged(msgspec.Struct, frozen=True):
    id: str
    month: str
    author: str
    message: str


def read_log(repository: Repository, *revisions: str) -> Iterator[Logged]:
    """The commits that are no merges, newest first."""
    shape = "--format=%x00%H%x00%cs%x00%an <%ae>%x00%B"
    fields = repository.text("rev-list", "--no-merges", shape, *revisions, "--").split("\0")[1:]
    for commit, day, author, message in zip(*[iter(fields)] * 4, strict=True):
        yield Logged(commit, day[:7], author, message)


def added_lines(repository: Repository, commits: Sequence[str]) -> list[tuple[str, dict[str, int]]]:
    """For each commit and file, the lines that git counts as added."""
    arguments = ("diff-tree", "--stdin", "-r", "--numstat", "-z", "--no-renames", "--no-textconv")
    output = repository.run(*arguments, stdin="\n".join([*commits, ""]).encode())
    found: list[tuple[str, dict[str, int]]] = []
    for record in to_text(output).split("\0")[:-1]:
        count, _, rest = record.partition("\t")
        if not rest:
            found.append((record, {}))
        elif count.isdigit():
            found[-1][1][rest.partition("\t")[2]] = int(count)
    return found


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
