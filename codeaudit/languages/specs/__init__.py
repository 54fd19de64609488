"""One spec a language. Every `Language` that a module in this folder defines is registered."""

from collections.abc import Callable

import msgspec


class Language(msgspec.Struct, frozen=True, kw_only=True):
    """Lists are words between spaces. Patterns are regular expressions, compiled on first use."""

    name: str
    title: str
    """Its name in a sentence."""
    family: str
    """Languages of one family are measured together."""
    family_index: int
    """Stored models know the family by this number, so it never changes."""
    suffixes: tuple[str, ...]
    shared_suffixes: dict[str, Callable[[str], str | None]] = {}
    """For a suffix that other kinds of file have too: the language of a text, or None."""
    file_names: str = ""
    shebang: str = ""
    """A pattern for the first line of a script."""
    code_in: Callable[[str], str] | None = None
    """For files that embed their code: only the code, with `FILLER` for each other line."""
    for_parser: Callable[[bytes], bytes] | None = None
    """A text of the same length that the grammar understands better."""
    crashes_parser: Callable[[bytes], bool] | None = None
    """Whether a text would overrun a buffer in the grammar."""
    grammar: str
    """The tree-sitter grammar, as `module:function`."""
    comments: str
    strings: str
    markup: str = ""
    """Node types for text around the code. Lines that hold nothing else are not scored."""
    lookalikes: str
    """Node types that are named like a comment or a string, but are a part of one, or code."""
    docstring_parents: str = ""
    """A string directly inside one of these node types counts as a comment."""
    containers: str = ""
    """Node types that only hold definitions, so a group may end anywhere inside them."""
    functions: str
    imports: str
    """A pattern for an import statement, in which `^` is the start of a line."""
    test_paths: str = ""
    vendored_paths: str = ""
    """These count for every language, since a package may hold any."""
    generated_paths: str = ""
    generated_headers: str = ""
    """Both patterns are matched against text in lower case."""
    formatter: str = ""
    """A command that formats a folder in place, and loads neither settings nor code from it."""
