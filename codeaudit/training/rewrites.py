"""Altered copies of a change: what its author, a formatter or an evader might have made of it."""

import hashlib
import random
import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from msgspec.structs import replace

from codeaudit.core.changes import FileChange, to_lines, to_ranges
from codeaudit.languages.grammar import Role
from codeaudit.languages.parsing import ParsedFile, TooDeepError, parse
from codeaudit.plumbing.text import split_lines

Files = list[FileChange]
_GONE = 0xFF  # never part of UTF-8
_DECLARING = re.compile(
    r"assignment|declarator|parameter|_definition|_declaration|function_item|for_statement"
)


def parsed_files(files: Files) -> list[tuple[FileChange, ParsedFile]]:
    try:
        return [(file, parse(file)) for file in files]
    except TooDeepError:
        return []


def with_lines(file: FileChange, lines: Sequence[tuple[str, bool]]) -> Files:
    """The file made of these lines, each with whether it is added; nothing if none is."""
    added = to_ranges(number for number, (_, is_added) in enumerate(lines, 1) if is_added)
    text = "".join(f"{line}\n" for line, _ in lines)
    return [replace(file, text=text, added=added)] if added else []


def strip_comments(files: Files, draw: random.Random) -> Files:
    """Drop comments and docstrings, and the lines that held nothing else."""
    stripped = []
    for file, parsed in parsed_files(files):
        source, comments = parsed.source.copy(), parsed.roles == Role.COMMENT
        for start, end in zip(parsed.starts[comments], parsed.ends[comments], strict=True):
            source[start:end] = _GONE
        added, data, lines = set(to_lines(file.added)), source.tobytes(), []
        starts = parsed.line_starts.tolist()
        for number, (start, end) in enumerate(pairwise(starts), 1):
            line = data[start:end].removesuffix(b"\n")
            if _GONE in line and not (line := line.replace(b"\xff", b"").rstrip()):
                continue
            lines.append((line.decode(), number in added))
        stripped += with_lines(file, lines)
    return stripped


def shorten(files: Files, draw: random.Random) -> Files:
    """A run of 10 to 20 added lines that are not blank, from anywhere in the change."""
    filled = []
    for index, file in enumerate(files):
        lines = split_lines(file.text)
        filled += [(index, n) for n in to_lines(file.added) if lines[n - 1].strip()]
    length = draw.randint(10, 20)
    start = draw.randint(0, max(0, len(filled) - length))
    run = filled[start : start + length]
    return [
        replace(
            file,
            added=to_ranges(n for n in to_lines(file.added) if run[0] <= (index, n) <= run[-1]),
        )
        for index, file in enumerate(files)
        if any(index == chosen for chosen, _ in run)
    ]


def rename_identifiers(files: Files, draw: random.Random) -> Files:
    """Give every name that the added code declares a meaningless one, wherever code uses it."""
    renamed = []
    for file, parsed in parsed_files(files):
        kinds, data = parsed.grammar.names, parsed.source.tobytes()
        is_name = np.array([kind == "identifier" for kind in kinds])[parsed.kinds]
        declares = np.array([bool(_DECLARING.search(kind)) for kind in kinds])
        spans = list(
            zip(parsed.starts[is_name].tolist(), parsed.ends[is_name].tolist(), strict=True)
        )
        is_declared = declares[parsed.kinds[parsed.parents[is_name]]].tolist()
        declared = {data[a:b] for (a, b), it_is in zip(spans, is_declared, strict=True) if it_is}
        pieces, position = [], 0
        for start, end in spans:
            if (name := data[start:end]) in declared and name not in (b"self", b"cls"):
                pieces += [data[position:start], _meaningless(name)]
                position = end
        renamed.append(replace(file, text=b"".join([*pieces, data[position:]]).decode()))
    return renamed


def _meaningless(name: bytes) -> bytes:
    letters = bytes(ord("a") + byte % 26 for byte in hashlib.sha256(name).digest()[:6])
    return letters.title() if name[:1].isupper() else letters


def revise_lines(files: Files, draw: random.Random, donors: Sequence[str], count: int) -> Files:
    """In every 40 added lines, put `count` lines from `donors` in place of the author's."""
    revised = []
    for file in files:
        lines = split_lines(file.text)
        rows = [n - 1 for n in to_lines(file.added) if lines[n - 1].strip()]
        for row in draw.sample(rows, round(len(rows) * count / 40)):
            indent = lines[row].removesuffix(lines[row].lstrip())
            lines[row] = indent + draw.choice(donors)
        revised.append(replace(file, text="\n".join([*lines, ""])))
    return revised
