"""Recognise a commit after a rebase, and add a commit that changes nothing."""

from collections.abc import Sequence

from codeaudit.git.repository import Repository, to_bytes, to_text


def author_times(repository: Repository, commits: Sequence[str]) -> dict[str, str]:
    options = ("--stdin", "--no-walk", "--format=%at")
    listed = to_text(repository.run("rev-list", *options, stdin=_lines(commits))).split("\n")
    headings = (heading.removeprefix("commit ") for heading in listed[::2])
    return dict.fromkeys(commits, "0") | dict(zip(headings, listed[1::2], strict=False))


def patch_ids(repository: Repository, commits: Sequence[str]) -> dict[str, str]:
    """Hash the lines that each commit changes. A merge and an empty commit have none."""
    options = ("--stdin", "--root", "--no-renames", "--text", "--patch", "--unified=0")
    patches = repository.run("diff-tree", *options, stdin=_lines(commits))
    listed = to_text(repository.run("patch-id", "--stable", stdin=patches)).split()
    return dict(zip(listed[1::2], listed[::2], strict=True))


def commit_nothing(repository: Repository, message: str, sign_off: bool) -> None:
    """Whatever is staged stays staged."""
    options = ["--quiet", "--only", "--allow-empty", "--file=-", *["--signoff"] * sign_off]
    repository.run("commit", *options, stdin=to_bytes(message))


def _lines(commits: Sequence[str]) -> bytes:
    return to_bytes("".join(f"{commit}\n" for commit in commits))
