"""Where a pretrained model comes from: a hub name, or a folder."""

from pathlib import Path

from codeaudit.core.errors import CodeauditError


def is_path(name: str) -> bool:
    """Only a name spelled as a path is one: a scanned repository may hold any `OWNER/NAME`."""
    return name.startswith((".", "~")) or Path(name).is_absolute()


def model_folder(name: str) -> Path | None:
    if not is_path(name):
        return None
    if not (folder := Path(name).expanduser().resolve()).is_dir():
        raise CodeauditError(f"{name} is not a folder")
    return folder


def model_identity(name: str) -> str:
    """For cache keys: it changes when a folder's files do."""
    if not (folder := model_folder(name)):
        return name
    files = sorted(path for path in folder.iterdir() if path.is_file())
    return repr([(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files])
