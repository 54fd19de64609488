"""Make and update bare clones."""

import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from codeaudit.git.repository import run_git

# The remote's default branch can change between runs, so it is fetched into a ref of its own.
_HEAD = "refs/codeaudit/head"
_REFSPECS = (
    f"+HEAD:{_HEAD}",
    *(f"+refs/{kind}/*:refs/{kind}/*" for kind in ("heads", "tags", "notes")),
)


def ensure_clone(
    url: str, path: Path, mirror: bool = False, env: Mapping[str, str] | None = None
) -> None:
    """A clone gets its name only when it is whole, so an interrupted run starts it again."""
    if path.exists():
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="codeaudit-", dir=path.parent) as scratch:
        draft, kind = Path(scratch, "draft"), "--mirror" if mirror else "--bare"
        run_git(Path(), "clone", "--quiet", kind, "--template=", "--", url, str(draft), env=env)
        # Another run may have been faster.
        with suppress(OSError):
            draft.rename(path)


def update_clone(url: str, path: Path, env: Mapping[str, str]) -> None:
    options = ("--quiet", "--prune", "--no-write-fetch-head", "--no-auto-gc")
    run_git(path, "fetch", *options, "--", url, *_REFSPECS, env=env)
    run_git(path, "symbolic-ref", "HEAD", _HEAD)
