"""The commit in the making."""

import os
from pathlib import Path

from codeaudit.git.patches import PATCH_OPTIONS, author_times
from codeaudit.git.repository import Repository, to_bytes, to_text
from codeaudit.git.revisions import find_commit

_REPLAY_MARKS = ("CHERRY_PICK_HEAD", "REVERT_HEAD", "MERGE_HEAD", "rebase-merge", "rebase-apply")


def is_replaying(repository: Repository) -> bool:
    """Tell whether a rebase, cherry-pick, revert or merge is under way."""
    return any((repository.git_dir / name).exists() for name in _REPLAY_MARKS)


def only_rewords(repository: Repository) -> bool:
    """Git does not tell its hooks of `--amend`, but hands them the old commit's author date."""
    if not (head := find_commit(repository, "HEAD")):
        return False
    is_amending = os.environ.get("GIT_AUTHOR_DATE", "").startswith(
        f"@{author_times(repository, [head])[head]} "
    )
    return is_amending and not repository.run("diff-index", "--cached", "--name-only", head, "--")


def staged_keys(repository: Repository) -> list[str]:
    """Return the id of the staged tree and, if anything is staged, the hash of the patch."""
    tree, base = repository.text("write-tree"), find_commit(repository, "HEAD")
    patch = repository.run("diff-tree", *PATCH_OPTIONS, base or repository.empty_tree, tree)
    return [tree, *to_text(repository.run("patch-id", "--stable", stdin=patch)).split()[:1]]


def add_trailer(repository: Repository, file: Path, trailer: str) -> None:
    options = ("--in-place", "--no-divider", "--if-exists=addIfDifferent", "--if-missing=add")
    # Given a last line without its end, older versions of git append straight to it.
    if not (draft := file.read_bytes()).endswith(b"\n"):
        file.write_bytes(draft + b"\n")
    repository.run("interpret-trailers", *options, f"--trailer={trailer}", str(file))


def commit_nothing(repository: Repository, message: str, sign_off: bool) -> None:
    """Add a commit that changes no file. Whatever is staged stays staged."""
    options = ["--quiet", "--only", "--allow-empty", "--file=-", *["--signoff"] * sign_off]
    repository.run("commit", *options, stdin=to_bytes(message))


def message_file(repository: Repository) -> Path:
    """`git merge` drafts its message in a file of its own. The one in use was written last."""
    files = [repository.git_dir / name for name in ("COMMIT_EDITMSG", "MERGE_MSG")]
    return max(files, key=lambda file: file.stat().st_mtime_ns if file.exists() else 0)
