"""Write a file whole or not at all, and list the modules of a package."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from codeaudit.core.errors import CodeauditError

_DEVICES = (Path("/dev"), Path("/dev/fd"))


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Readers see the old contents until the block ends without an error."""
    # /dev/stdout is a link that may lead to a plain file, and must not be replaced itself.
    if path.parent in _DEVICES or (path.exists() and not path.is_file()):
        with path.open("wb") as device:
            yield device
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with draft.open("xb") as stream:
            yield stream
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_file(path: Path, text: str) -> None:
    try:
        with replacing(path) as stream:
            stream.write(text.encode("utf-8", "backslashreplace"))
    except OSError as error:
        raise CodeauditError(f"cannot write {path}: {error.strerror}") from error


def module_names(folder: Path) -> list[str]:
    """List a package's modules without importing them."""
    return sorted(file.stem for file in folder.glob("[!_]*.py"))
