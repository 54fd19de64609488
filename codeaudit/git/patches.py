"""Recognise a commit after a rebase."""

from collections.abc import Sequence

from codeaudit.git.repository import Repository, to_bytes, to_text

PATCH_OPTIONS = ("--no-renames", "--text", "--patch", "--unified=0")


def author_times(repository: Repository, commits: Sequence[str]) -> dict[str, str]:
    options = ("--stdin", "--no-walk", "--format=%at")
    listed = to_text(repository.run("rev-list", *options, stdin=_lines(commits))).split("\n")
    headings = (heading.removeprefix("commit ") for heading in listed[::2])
    return dict.fromkeys(commits, "0") | dict(zip(headings, listed[1::2], strict=False))


def patch_ids(repository: Repository, commits: Sequence[str]) -> dict[str, str]:
    """Hash the lines that each commit changes. A merge and an empty commit have none."""
    patches = repository.run(
        "diff-tree", "--stdin", "--root", *PATCH_OPTIONS, stdin=_lines(commits)
    )
    listed = to_text(repository.run("patch-id", "--stable", stdin=patches)).split()
    return dict(zip(listed[1::2], listed[::2], strict=True))


def _lines(commits: Sequence[str]) -> bytes:
    return to_bytes("".join(f"{commit}\n" for commit in commits))
