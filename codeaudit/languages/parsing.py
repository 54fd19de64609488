"""Parse a file, and flatten the part of its tree that touches added lines into arrays."""

import re
import time

import numpy as np
import tree_sitter
from msgspec import Struct
from numpy.typing import NDArray

from codeaudit.core.changes import FileChange
from codeaudit.languages.grammar import Grammar, Role, load_grammar
from codeaudit.languages.registry import LANGUAGES
from codeaudit.languages.specs import Language

Ints = NDArray[np.intp]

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
    line_starts = np.concatenate(([0], np.flatnonzero(source == NEWLINE) + 1))
    spans = line_starts[np.array(file.added) - (1, 0)].tolist()
    grammar = load_grammar(file.language)
    nodes = _flatten(_syntax_tree(LANGUAGES[file.language], grammar, data), spans)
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
