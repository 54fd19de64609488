"""A loaded tree-sitter grammar, with what we know about each of its node types."""

import importlib
import zlib
from collections.abc import Iterable
from enum import IntEnum
from functools import cache

import numpy as np
import tree_sitter
from msgspec import Struct
from numpy.typing import NDArray

from codeaudit.languages.registry import LANGUAGES

_ERROR_ID = 0xFFFF


class Role(IntEnum):
    """What a node means for cutting groups and for telling prose from code."""

    CODE = 0
    COMMENT = 1
    STRING = 2
    CONTAINER = 3
    STATEMENT = 4


class Grammar(Struct, frozen=True):
    """The lists and arrays are indexed by node type; the last entry is a syntax error."""

    parser: tree_sitter.Parser
    names: list[str]
    hashes: NDArray[np.uint32]
    roles: NDArray[np.uint8]
    is_markup: NDArray[np.bool_]


@cache
def load_grammar(language: str) -> Grammar:
    spec = LANGUAGES[language]
    module, function = spec.grammar.split(":")
    grammar = tree_sitter.Language(getattr(importlib.import_module(module), function)())
    kinds = [*range(grammar.node_kind_count), _ERROR_ID]
    names = [grammar.node_kind_for_id(kind) or "" for kind in kinds]
    listed = {
        Role.COMMENT: spec.comments,
        Role.STRING: f"{spec.strings} {spec.markup}",
        Role.CONTAINER: f"ERROR {spec.containers}",
        Role.STATEMENT: spec.docstring_parents,
    }
    roles = {name: role for role, its_names in listed.items() for name in its_names.split()}
    markup = spec.markup.split()
    return Grammar(
        tree_sitter.Parser(grammar),
        names,
        # By name, not by id, so that languages share what they have in common.
        np.array([zlib.crc32(name.encode()) for name in names], np.uint32),
        np.array([roles.get(name, Role.CODE) for name in names], np.uint8),
        np.array([name in markup for name in names]),
    )


def kind_names(languages: Iterable[str]) -> dict[int, str]:
    """Each node type in words, by its hash."""
    return {
        kind: name.replace("_", " ")
        for grammar in map(load_grammar, languages)
        for kind, name in zip(grammar.hashes.tolist(), grammar.names, strict=True)
    }
