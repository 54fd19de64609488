"""Run a language's usual formatter over changes, and follow their added lines through it."""

import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from codeaudit.core.changes import FileChange, to_lines, to_ranges
from codeaudit.git.hunks import Hunk, diff_texts
from codeaudit.languages.registry import LANGUAGES
from codeaudit.plumbing.text import decode

FORMATTERS = {spec.family: spec.formatter.split() for spec in LANGUAGES.values() if spec.formatter}


def can_format(family: str) -> bool:
    return family in FORMATTERS and shutil.which(FORMATTERS[family][0]) is not None


def run_tool(command: Sequence[str], files: Sequence[FileChange]) -> list[str]:
    """The texts as a tool leaves them. A file that it cannot parse stays as it is."""
    names = [f"{n}.{LANGUAGES[file.language].suffixes[0]}" for n, file in enumerate(files)]
    with tempfile.TemporaryDirectory(prefix="codeaudit-") as scratch:
        for name, file in zip(names, files, strict=True):
            Path(scratch, name).write_bytes(file.text.encode())
        subprocess.run([*command, *names], cwd=scratch, capture_output=True, check=False)
        return [decode(Path(scratch, name).read_bytes()) for name in names]


def format_files(files: Sequence[FileChange], family: str) -> list[FileChange]:
    texts = run_tool(FORMATTERS[family], files)
    hunks = diff_texts([(file.text, text) for file, text in zip(files, texts, strict=True)])
    return [_follow(*parts) for parts in zip(files, texts, hunks, strict=True)]


def _follow(file: FileChange, text: str, hunks: list[Hunk]) -> FileChange:
    """A rewritten line counts as added if the line at the same place in its hunk was."""
    origins: list[int] = []
    row = 0
    for hunk in hunks:
        origins += range(row, hunk.removed.start)
        step = len(hunk.removed) / max(len(hunk.added), 1)
        origins += (hunk.removed.start + int(step * n) for n in range(len(hunk.added)))
        row = hunk.removed.stop
    origins += range(row, file.text.count("\n"))
    added = set(to_lines(file.added))
    ranges = to_ranges(line for line, origin in enumerate(origins, 1) if origin + 1 in added)
    return replace(file, text=text, added=ranges) if ranges else file
