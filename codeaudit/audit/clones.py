"""Bare clones of URLs. They are kept in the cache, so a later run only fetches what is new."""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from codeaudit.audit.targets import Target
from codeaudit.git.clones import ensure_clone, update_clone
from codeaudit.git.repository import to_bytes, with_config
from codeaudit.plumbing.cache import cache_directory


@contextmanager
def cloned(target: Target, keep: bool) -> Iterator[Path]:
    # Git is given the harmless form of the URL, which is all that it writes into the clone.
    rewrite = (f"url.{target.url}.insteadOf", target.location)
    env = with_config([rewrite] if target.url != target.location else [])
    store = _store() if keep else None
    with tempfile.TemporaryDirectory(prefix="codeaudit-") as scratch:
        clone = Path(store or scratch, hashlib.sha256(to_bytes(target.location)).hexdigest()[:24])
        ensure_clone(target.location, clone, env=env)
        update_clone(target.location, clone, env)
        yield clone


def _store() -> Path | None:
    if not (cache := cache_directory()):
        return None
    store = cache / "clones"
    with suppress(OSError):
        store.mkdir(mode=0o700, parents=True, exist_ok=True)
    return store if os.access(store, os.W_OK) else None
