"""Parse a file, and flatten the part of its tree that touches added lines into arrays."""

import re
from dataclasses import dataclass

import numpy as np
import tree_sitter
from numpy.typing import NDArray

from codeaudit.core.changes import FileChange
from codeaudit.languages.grammar import Grammar, Role, load_grammar

Ints = NDArray[np.intp]

MAX_DEPTH = 5_000
# The Python grammar overruns a buffer, and crashes, from 383 open blocks on.
MAX_INDENTATIONS = 350
_DEEP_INDENT, _INDENT = re.compile(rb"\n[ \t]{40}"), re.compile(rb"\n[ \t]+")
NEWLINE = ord("\n")

# Letters beyond ASCII, and whatever Latin-1 can hold, become one letter: neither a file's encoding
# nor the alphabet of its comments is evidence. Symbols such as arrows and emoji stay.
_FOREIGN_LETTERS = re.compile(r"(?:[\x80-\xff\ufffd]|[^\W\x00-\x7f])+")
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f][^\x00-\x7f]*")  # much faster than with a plus


class TooDeepError(Exception):
    """The syntax tree is nested too deeply to walk."""


@dataclass(frozen=True, slots=True)
class ParsedFile:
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
    deep = file.language == "python" and _DEEP_INDENT.search(data)
    if deep and len(set(_INDENT.findall(data))) > MAX_INDENTATIONS:
        raise TooDeepError
    source = np.frombuffer(data, np.uint8)
    line_starts = np.concatenate(([0], np.flatnonzero(source == NEWLINE) + 1))
    spans = line_starts[np.array(file.added) - (1, 0)].tolist()
    grammar = load_grammar(file.language)
    nodes = _flatten(grammar.parser.parse(data), spans)
    kinds, starts, ends, parents = np.fromiter(nodes, np.intp, len(nodes)).reshape(-1, 4).T
    kinds = np.minimum(kinds, len(grammar.names) - 1)
    parents = parents // 4
    roles = grammar.roles[kinds]
    # A string that is a whole statement is a docstring.
    roles[(roles == Role.STRING) & (roles[parents] == Role.STATEMENT)] = Role.COMMENT
    roles[0] = Role.CONTAINER
    first_rows = np.searchsorted(line_starts[1:-1], starts, "right")
    last_rows = np.maximum(np.searchsorted(line_starts[1:-1], ends), first_rows)
    return ParsedFile(
        file.language, grammar, source, line_starts,
        kinds, roles, starts, ends, parents, first_rows, last_rows,
    )  # fmt: skip


def _fold(run: re.Match[str]) -> str:
    return _FOREIGN_LETTERS.sub("é", run[0])


def _flatten(tree: tree_sitter.Tree, spans: list[list[int]]) -> list[int]:
    """Kind, start, end and the parent's position in the result, for each named node in turn.

    This loop is the hottest Python in a scan. It enters only nodes that overlap a span.
    """
    cursor = tree.walk()
    descend, advance, ascend = cursor.goto_first_child, cursor.goto_next_sibling, cursor.goto_parent
    remaining = iter(spans)
    span_start, span_end = next(remaining)
    nodes: list[int] = []
    ancestors: list[int] = []
    parent = 0
    while True:
        node: tree_sitter.Node = cursor.node  # type: ignore[assignment]
        if node.is_named:
            start, end = node.start_byte, node.end_byte
            nodes += (node.kind_id, start, end, parent)
            while start >= span_end:
                if (span := next(remaining, None)) is None:
                    return nodes
                span_start, span_end = span
            if end > span_start and descend():
                ancestors.append(parent)
                parent = len(nodes) - 4
                if len(ancestors) > MAX_DEPTH:
                    raise TooDeepError
                continue
        while not advance():
            if not ascend():
                return nodes
            parent = ancestors.pop()
