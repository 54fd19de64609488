"""Sweeps: the commits that a moderniser, a linter, a formatter or a rename makes of human code."""

import random
import shutil
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from codeaudit.core.changes import FileChange, to_ranges
from codeaudit.diffs.novelty import new_lines
from codeaudit.training.formatters import FORMATTERS, run_tool
from codeaudit.training.rewrites import Files, parsed_files, rename_identifiers
from codeaudit.training.table import Row

Labelled = list[tuple[Row, Files]]

_RUFF = ("ruff", "check", "--isolated", "--no-cache", "--quiet", "--target-version=py312")
# By name: the language family, and a command that rewrites files in place.
TOOLS = {
    "pyupgrade": ("python", ("pyupgrade", "--py312-plus")),
    "ruff's fixes": ("python", (*_RUFF, "--select=ALL", "--fix", "--unsafe-fixes")),
    "ruff --add-noqa": ("python", (*_RUFF, "--select=ALL", "--add-noqa")),
    **{f"{command[0]} as formatter": (family, command) for family, command in FORMATTERS.items()},
}
# Each sweep of a repository takes this many files in turn, as small and large commits do.
_SIZES = (1, 3, 10, 1, 3, 30)


def sweep_scenarios(changes: Labelled, draw: random.Random) -> dict[str, Labelled]:
    """For each tool that is installed, the new code in the commits that it makes."""
    scenarios: dict[str, Labelled] = {}
    for family in sorted({row.language for row, _ in changes}):
        human = [it for it in changes if (it[0].label, it[0].language) == ("human", family)]
        by_path = {file.path: file for _, files in human for file in files}
        files = [FileChange.whole(f.path, f.language, f.text) for f in by_path.values()]
        files = draw.sample(files, min(len(files), sum(_SIZES)))
        for name, old, texts in _swept(files, family, draw) if files else ():
            commits = _as_commits(old, texts)
            scenarios.setdefault(f"sweep: {name}", []).extend((human[0][0], c) for c in commits)
    return scenarios


def _swept(
    files: Files, family: str, draw: random.Random
) -> Iterator[tuple[str, Files, list[str]]]:
    for name, (tool_family, command) in TOOLS.items():
        if tool_family == family and shutil.which(command[0]):
            yield name, files, run_tool(command, files)
    # Renaming works on the text as parsed, where letters beyond ASCII are folded.
    folded = [
        replace(file, text=parsed.source.tobytes().decode()) for file, parsed in parsed_files(files)
    ]
    yield "identifiers renamed", folded, [file.text for file in rename_identifiers(folded, draw)]


def _as_commits(files: Files, texts: Sequence[str]) -> Iterator[Files]:
    changed = [(file, text) for file, text in zip(files, texts, strict=True) if text != file.text]
    for size in _SIZES:
        commit, changed = changed[:size], changed[size:]
        if commit:
            (numbers,) = new_lines([[(file.text, text) for file, text in commit]])
            yield [
                replace(file, text=text, added=to_ranges(lines))
                for (file, text), lines in zip(commit, numbers, strict=True)
                if lines
            ]
