"""Paste one AI-written function into a large human change."""

import random
import textwrap
from collections.abc import Iterator, Sequence

from codeaudit.core.changes import FileChange, to_lines
from codeaudit.languages.registry import LANGUAGES
from codeaudit.plumbing.text import split_lines
from codeaudit.training.rewrites import Files, parsed_files, with_lines

FUNCTION_LINES = 40
HOST_LINES = 300


def _functions(files: Files) -> Iterator[tuple[FileChange, range]]:
    """The rows of each function that lies wholly in added lines."""
    for file, parsed in parsed_files(files):
        added = set(to_lines(file.added))
        names, functions = parsed.grammar.names, LANGUAGES[file.language].functions.split()
        for kind, first, last in zip(
            parsed.kinds, parsed.first_rows, parsed.last_rows, strict=True
        ):
            if names[kind] in functions and added.issuperset(range(first + 1, last + 2)):
                yield file, range(first, last + 1)


def long_functions(files: Files) -> Iterator[str]:
    for file, rows in _functions(files):
        if len(rows) >= FUNCTION_LINES:
            yield textwrap.dedent("\n".join(split_lines(file.text)[rows.start : rows.stop]))


def paste(
    files: Files, functions: Sequence[str], draw: random.Random
) -> tuple[Files, str, range] | None:
    """The change with a function after one of its own, and the path and lines where that landed."""
    if not functions or not (places := list(_functions(files))):
        return None
    host, rows = draw.choice(places)
    lines, added = split_lines(host.text), set(to_lines(host.added))
    indent = lines[rows.start].removesuffix(lines[rows.start].lstrip())
    pasted = ["", *textwrap.indent(draw.choice(functions), indent).split("\n")]
    marked = [(line, number in added) for number, line in enumerate(lines, 1)]
    marked[rows.stop : rows.stop] = [(line, True) for line in pasted]
    others = [file for file in files if file is not host]
    landed = range(rows.stop + 2, rows.stop + len(pasted) + 1)
    return [*others, *with_lines(host, marked)], host.path, landed
