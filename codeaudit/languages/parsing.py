"""Parse a file, and flatten the part of its tree that touches added lines into arrays."""

import re
import time
from array import array
from bisect import bisect_right
from collections.abc import Callable

import numpy as np
import tree_sitter
from msgspec import Struct
from numpy.typing import NDArray

from codeaudit.core.changes import FileChange
from codeaudit.languages.grammar import Grammar, Role, load_grammar
from codeaudit.languages.registry import LANGUAGES
from codeaudit.languages.specs import Language

Ints = NDArray[np.intp]
_Overlaps = Callable[[int, int], bool]

MAX_DEPTH = 5_000
# Ordinary code takes a third of a second a megabyte. Thousands of comments that never close, say,
# would take hours.
_PARSE_SECONDS, _PARSE_SECONDS_A_BYTE = 3, 10e-6
_CHUNK_BYTES = 4096
NEWLINE = ord("\n")

# Letters beyond ASCII, and whatever Latin-1 can hold, become one letter: neither a file's encoding
# nor the alphabet of its comments is evidence. Symbols such as arrows and emoji stay.
_FOREIGN_LETTERS = re.compile(r"(?:[\x80-\xff\ufffd]|[^\W\x00-\x7f])+")
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f][^\x00-\x7f]*")  # much faster than with a plus


class TooDeepError(Exception):
    """The syntax tree is nested too deeply to walk, or too tangled to build."""


class ParsedFile(Struct, frozen=True):
    """Named nodes in source order, the root first. Rows count from 0; offsets are bytes."""

    language: str
    grammar: Grammar
    source: NDArray[np.uint8]
    line_starts: Ints
    """One offset a line, and the end of the file."""
    kinds: Ints
    roles: NDArray[np.uint8]
    starts: Ints
    ends: Ints
    parents: Ints
    first_rows: Ints
    last_rows: Ints


def parse(file: FileChange) -> ParsedFile:
    text = file.text if file.text.isascii() else _BEYOND_ASCII.sub(_fold, file.text)
    data = text.encode()
    source = np.frombuffer(data, np.uint8)
    line_starts = np.concatenate(([0], (source == NEWLINE).nonzero()[0] + 1))
    grammar = load_grammar(file.language)
    tree = _syntax_tree(LANGUAGES[file.language], grammar, data)
    kinds, starts, ends, parents = _in_source_order(*_walk(tree, _overlaps(file, line_starts)))
    kinds = np.minimum(kinds, len(grammar.names) - 1)
    roles = grammar.roles[kinds]
    # A string that is a whole statement is a docstring.
    roles[(roles == Role.STRING) & (roles[parents] == Role.STATEMENT)] = Role.COMMENT
    roles[0] = Role.CONTAINER
    rows = np.arange(len(line_starts) - 1).repeat(line_starts[1:] - line_starts[:-1])
    first_rows = rows.take(starts, mode="clip")
    last_rows = np.maximum(rows.take(ends - 1, mode="clip"), first_rows)
    return ParsedFile(
        file.language, grammar, source, line_starts,
        kinds, roles, starts, ends, parents, first_rows, last_rows,
    )  # fmt: skip


def _syntax_tree(spec: Language, grammar: Grammar, data: bytes) -> tree_sitter.Tree:
    if spec.crashes_parser and spec.crashes_parser(data):
        raise TooDeepError
    text = spec.for_parser(data) if spec.for_parser else data
    deadline = time.thread_time() + _PARSE_SECONDS + _PARSE_SECONDS_A_BYTE * len(data)

    def read(offset: int, _: tree_sitter.Point) -> bytes:
        """A parser cannot be interrupted, but it can be told that the file ends here."""
        return text[offset : offset + _CHUNK_BYTES] if time.thread_time() < deadline else b""

    tree = grammar.parser.parse(read)
    if time.thread_time() >= deadline:
        raise TooDeepError
    return tree


def _fold(run: re.Match[str]) -> str:
    return _FOREIGN_LETTERS.sub("é", run[0])


def _overlaps(file: FileChange, line_starts: Ints) -> _Overlaps | None:
    """Return a test of whether a span of bytes touches an added line, or None if all are added."""
    if file.added == ((1, len(line_starts) - 1),):
        return None
    starts, ends = line_starts[np.array(file.added) - (1, 0)].T.tolist()
    return lambda start, end: start < ends[-1] and end > starts[bisect_right(ends, start)]


def _walk(tree: tree_sitter.Tree, overlaps: _Overlaps | None) -> Ints:
    """The kinds, starts, ends and numbers of children of the named nodes, level by level.

    This loop is the hottest Python in a scan. A cursor would also visit all punctuation.
    """
    kinds, starts, ends, counts = [], [], [], []
    level = [tree.root_node]
    for _ in range(MAX_DEPTH):
        below: list[tree_sitter.Node] = []
        for node in level:
            kinds.append(node.kind_id)
            starts.append(start := node.start_byte)
            ends.append(end := node.end_byte)
            if (count := node.named_child_count) and (not overlaps or overlaps(start, end)):
                below += node.named_children
                counts.append(count)
            else:
                counts.append(0)
        if not (level := below):
            # An array takes Python's integers in less than half the time that numpy does.
            return np.array([array("Q", its) for its in (kinds, starts, ends, counts)], np.intp)
    raise TooDeepError


def _in_source_order(kinds: Ints, starts: Ints, ends: Ints, counts: Ints) -> tuple[Ints, ...]:
    """Put the walk's nodes in order of their starts, with their parents in place of the counts."""
    indexes, order = np.arange(len(kinds)), starts.argsort(kind="stable")
    places = np.empty_like(order)
    places[order] = indexes
    parents = np.concatenate(([0], places.repeat(counts)))
    return kinds[order], starts[order], ends[order], parents[order]
