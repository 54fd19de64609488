"""Locks and temporary folders that a killed run cannot leave in the way of the next."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from shutil import rmtree
from typing import BinaryIO

_PREFIX = "codeaudit-"
_IN_USE = "in-use"


def _try_lock(file: BinaryIO) -> bool:
    """The system releases the lock when the file is closed, however the process ends."""
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Wait until no other run holds this file."""
    with path.open("ab") as file:
        # Some network file systems have no locks.
        with suppress(OSError):
            while not _try_lock(file):
                time.sleep(0.05)
        yield


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """Make a private folder for the length of the block, and remove those of killed runs."""
    import tempfile

    _sweep(parent or Path(tempfile.gettempdir()))
    with tempfile.TemporaryDirectory("", _PREFIX, parent, ignore_cleanup_errors=True) as name:
        folder = Path(name)
        with (folder / "lock").open("xb") as lock:
            # The sign goes up only once the lock is held, so no sweep takes a folder that is new.
            with suppress(OSError):
                if _try_lock(lock):
                    (folder / _IN_USE).touch()
            yield folder


def _sweep(parent: Path) -> None:
    for folder in parent.glob(f"{_PREFIX}*"):
        with suppress(OSError):
            is_mine = sys.platform == "win32" or folder.lstat().st_uid == os.getuid()
            if is_mine and (folder / _IN_USE).exists():
                with (folder / "lock").open("r+b") as lock:
                    is_left = _try_lock(lock)
                if is_left:
                    rmtree(folder)
