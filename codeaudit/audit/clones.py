"""Bare clones of URLs. They are kept in the cache, so a later run only fetches what is new."""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from codeaudit.audit.targets import Target
from codeaudit.git.repository import run_git, to_bytes, with_config
from codeaudit.plumbing.cache import cache_directory

# The remote's default branch can change between runs.
_HEAD = "refs/codeaudit/head"
_REFSPECS = (
    f"+HEAD:{_HEAD}",
    *(f"+refs/{kind}/*:refs/{kind}/*" for kind in ("heads", "tags", "notes")),
)


@contextmanager
def cloned(target: Target, keep: bool) -> Iterator[Path]:
    # Git is given the harmless form of the URL, which is all that it writes into the clone.
    rewrite = (f"url.{target.url}.insteadOf", target.location)
    env = with_config([rewrite] if target.url != target.location else [])
    store = _store() if keep else None
    with tempfile.TemporaryDirectory(prefix="codeaudit-", dir=store) as scratch:
        name = hashlib.sha256(to_bytes(target.location)).hexdigest()[:24]
        clone, draft = Path(store or scratch, name), Path(scratch, "draft")
        if not clone.exists():
            arguments = ("--quiet", "--bare", "--template=", "--", target.location, str(draft))
            run_git(Path(scratch), "clone", *arguments, env=env)
            # It gets its name only when whole. Another run may have been faster.
            with suppress(OSError):
                draft.rename(clone)
        fetch = ("fetch", "--quiet", "--prune", "--no-write-fetch-head", "--no-auto-gc")
        run_git(clone, *fetch, "--", target.location, *_REFSPECS, env=env)
        run_git(clone, "symbolic-ref", "HEAD", _HEAD)
        yield clone


def _store() -> Path | None:
    if not (cache := cache_directory()):
        return None
    store = cache / "clones"
    with suppress(OSError):
        store.mkdir(mode=0o700, parents=True, exist_ok=True)
    return store if os.access(store, os.W_OK) else None
