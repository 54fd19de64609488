"""Write a file whole or not at all, and list the modules of a package."""

import os
import stat
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import BinaryIO

from codeaudit.core.errors import CodeauditError

_DEVICES = (Path("/dev"), Path("/dev/fd"))


@contextmanager
def replacing(path: Path, follow_link: bool = True) -> Iterator[BinaryIO]:
    """Readers see the old contents until the block ends without an error.

    The file keeps its permissions. A link that somebody else may have set must not be followed.
    """
    is_link_to_drop = not follow_link and path.is_symlink()
    # /dev/stdout is a link that may lead to a plain file, and must not be replaced itself.
    if not is_link_to_drop and (path.parent in _DEVICES or (path.exists() and not path.is_file())):
        with path.open("wb") as device:
            yield device
        return
    if follow_link and path.is_symlink():
        path = Path(os.path.realpath(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    old = path.stat() if path.exists() and not is_link_to_drop else None
    draft = path.with_name(f".{path.name[:100]}.{os.urandom(4).hex()}.tmp")
    try:
        with open(draft, "xb", opener=partial(os.open, mode=0o600 if old else 0o666)) as stream:
            yield stream
        if old:
            _keep_permissions(draft, old)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _keep_permissions(draft: Path, old: os.stat_result) -> None:
    mode = stat.S_IMODE(old.st_mode) & 0o777
    if sys.platform != "win32":
        with suppress(OSError):
            os.chown(draft, -1, old.st_gid)
            os.chown(draft, old.st_uid, -1)
        if draft.stat().st_gid != old.st_gid:
            mode &= ~stat.S_IRWXG
    draft.chmod(mode)


def write_file(path: Path, text: str, follow_link: bool = True) -> None:
    try:
        with replacing(path, follow_link) as stream:
            stream.write(text.encode("utf-8", "backslashreplace"))
    except OSError as error:
        raise CodeauditError(f"cannot write {path}: {error.strerror}") from error


@cache
def module_names(folder: Path) -> Sequence[str]:
    """List a package's modules without importing them."""
    return sorted(file.stem for file in folder.glob("[A-Za-z]*.py"))
