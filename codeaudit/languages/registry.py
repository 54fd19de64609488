"""The language table. A language is one row here and its grammar."""

import re
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Language:
    name: str
    family: str
    """Languages of one family are measured together."""
    suffixes: tuple[str, ...]
    grammar: str
    """The tree-sitter grammar, as `module:function`."""
    containers: str
    """Node types that only hold definitions, so a group may end anywhere inside them."""
    shebang: str | None = None


_SCRIPT_CONTAINERS = (
    "class_declaration abstract_class_declaration class_body export_statement statement_block "
    "internal_module"
)

LANGUAGES = {
    language.name: language
    for language in (
        Language(
            "python", "python", ("py", "pyi", "pyw", "ipynb"), "tree_sitter_python:language",
            "class_definition decorated_definition block",
            shebang=r"python|pypy|\buv run",
        ),
        Language(
            "java", "java", ("java",), "tree_sitter_java:language",
            "class_declaration class_body interface_declaration interface_body enum_declaration "
            "enum_body enum_body_declarations record_declaration",
        ),
        Language(
            "typescript", "typescript", ("ts", "mts", "cts"),
            "tree_sitter_typescript:language_typescript", _SCRIPT_CONTAINERS,
        ),
        Language(
            "tsx", "typescript", ("tsx",), "tree_sitter_typescript:language_tsx",
            _SCRIPT_CONTAINERS,
        ),
        Language(
            "javascript", "typescript", ("js", "jsx", "mjs", "cjs"),
            "tree_sitter_javascript:language", _SCRIPT_CONTAINERS,
            shebang=r"\bnode\b",
        ),
        Language("go", "go", ("go",), "tree_sitter_go:language", ""),
        Language(
            "rust", "rust", ("rs",), "tree_sitter_rust:language",
            "mod_item impl_item trait_item declaration_list",
        ),
    )
}  # fmt: skip

FAMILIES = tuple(dict.fromkeys(language.family for language in LANGUAGES.values()))

_BY_SUFFIX = {suffix: row.name for row in LANGUAGES.values() for suffix in row.suffixes}


def suffix_of(path: str) -> str:
    _, dot, suffix = path.rpartition("/")[2].rpartition(".")
    return suffix.lower() if dot else ""


def is_notebook(path: str) -> bool:
    return suffix_of(path) == "ipynb"


def language_by_suffix(path: str) -> str | None:
    return _BY_SUFFIX.get(suffix_of(path))


def language_by_shebang(text: str) -> str | None:
    if not text.startswith("#!"):
        return None
    line = text[:200].partition("\n")[0]
    rows = LANGUAGES.values()
    return next((row.name for row in rows if row.shebang and re.search(row.shebang, line)), None)
