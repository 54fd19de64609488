"""Write a hook script, keeping and chaining the one that was there."""

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from codeaudit.core.errors import CodeauditError
from codeaudit.git.repository import Repository, to_bytes, to_text
from codeaudit.plumbing.files import replacing

_MARKER = "# Written by `codeaudit hook install`; `codeaudit hook uninstall` removes it."
_COMPANION = "# Installed and removed together with pre-commit."
_KEPT_SUFFIX = ".before-codeaudit"
_SHELL = re.compile(r"#! *((?:\S*/env +|\S*/)(?:ba|da)?sh(?: +-\w+)?)[ \t]*\n")
_SCRIPT = """\
#!/bin/sh
{marker}
{read_input}kept="$0{suffix}"
if [ -x "$kept" ]; then
    {feed}{run_kept} "$@" || exit
fi
codeaudit={program}
if [ ! -x "$codeaudit" ]; then
    printf 'codeaudit: %s is gone, so nothing was checked\\n' "$codeaudit" >&2
    exit {status_if_gone}
fi
{feed}CODEAUDIT_WHOLE_INPUT=1 "$codeaudit" hook run {arguments} -- "$@"
"""
# The dot keeps the final newline, which $(...) would drop.
_READ_INPUT = "input=$(cat; echo .)\n"
_FEED = 'printf %s "${input%.}" | '


def hook_path(repository: Repository, hook: str) -> Path:
    return repository.git_path("hooks") / hook


def is_ours(path: Path) -> bool:
    return path.is_file() and _MARKER.encode() in path.read_bytes()


def has_companion(pre_commit: Path) -> bool:
    """Whether the commit-msg hook beside it enforces its policy."""
    path = pre_commit.with_name("commit-msg")
    return is_ours(path) and os.access(path, os.X_OK) and _COMPANION.encode() in path.read_bytes()


def kept_path(path: Path) -> Path:
    return path.with_name(path.name + _KEPT_SUFFIX)


def install(
    path: Path, program: Path, options: Sequence[str], enforces: bool, companion: bool
) -> None:
    kept = kept_path(path)
    if _exists(path) and not is_ours(path):
        if _exists(kept):
            raise CodeauditError(f"both {path} and {kept} exist: remove or merge one of them")
        path.rename(kept)
    has_input = path.name in ("pre-push", "pre-receive")
    script = _SCRIPT.format(
        marker=f"{_MARKER}\n{_COMPANION}" if companion else _MARKER,
        suffix=_KEPT_SUFFIX,
        read_input=_READ_INPUT if has_input else "",
        feed=_FEED if has_input else "",
        run_kept=_run_kept(kept),
        program=shlex.quote(str(program)),
        status_if_gone=2 if enforces else 0,
        arguments=shlex.join([path.name, *options]),
    )
    with replacing(path) as stream:
        stream.write(to_bytes(script))
    path.chmod(0o755)


def uninstall(path: Path) -> bool:
    """Whether there was a hook of ours."""
    if not is_ours(path):
        return False
    if _exists(kept := kept_path(path)):
        kept.replace(path)
    else:
        path.unlink()
    return True


def _exists(path: Path) -> bool:
    return path.is_symlink() or path.exists()


def _run_kept(kept: Path) -> str:
    """Husky's scripts, and others, pick their work by their own name: let them keep it."""
    text = to_text(kept.read_bytes()) if kept.is_file() and not kept.is_symlink() else ""
    if (shell := _SHELL.match(text)) and "BASH_SOURCE" not in text:
        return f"""{shlex.join(shell[1].split())} -c '. "$0{_KEPT_SUFFIX}"' "$0\""""
    return '"$kept"'
