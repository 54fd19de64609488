"""Make and update bare clones, so that neither a killed run nor a parallel one can break them."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from codeaudit.git.repository import GitError, run_git
from codeaudit.plumbing.scratch import locked, scratch_folder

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
    with scratch_folder(path.parent) as scratch:
        draft, kind = scratch / "draft", "--mirror" if mirror else "--bare"
        run_git(Path(), "clone", "--quiet", kind, "--template=", "--", url, str(draft), env=env)
        # Another run may have been faster.
        with suppress(OSError):
            draft.rename(path)


def refresh_clone(url: str, path: Path, env: Mapping[str, str]) -> None:
    """Bring a clone up to date. One that is not as the last run left it is made anew."""
    seal = path.with_suffix(".seal")
    with locked(path.with_suffix(".lock")):
        # A fetch that is cut short, like any other damage, leaves files that break the seal.
        is_whole = seal.is_file() and seal.read_bytes() == _state(path)
        if not (is_whole and _tried_fetch(url, path, env)):
            with scratch_folder(path.parent) as scratch:
                ensure_clone(url, scratch / "new", env=env)
                _fetch(url, scratch / "new", env)
                with suppress(FileNotFoundError):
                    path.rename(scratch / "old")
                (scratch / "new").rename(path)
        seal.write_bytes(_state(path))


def _tried_fetch(url: str, path: Path, env: Mapping[str, str]) -> bool:
    """Git's error does not tell whether the clone is at fault; a new clone will."""
    with suppress(GitError):
        _fetch(url, path, env)
        return True
    return False


def _fetch(url: str, path: Path, env: Mapping[str, str]) -> None:
    options = ("--quiet", "--prune", "--no-write-fetch-head", "--no-auto-gc")
    run_git(path, "fetch", *options, "--", url, *_REFSPECS, env=env)
    run_git(path, "symbolic-ref", "HEAD", _HEAD)


def _state(clone: Path) -> bytes:
    """Sum up the name, size and time of each file."""
    files = ((file.relative_to(clone), file.lstat()) for file in clone.rglob("*") if file.is_file())
    facts = sorted((name.as_posix(), stat.st_size, stat.st_mtime_ns) for name, stat in files)
    return hashlib.sha256(ascii(facts).encode()).digest()
