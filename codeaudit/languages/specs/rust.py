import re

from codeaudit.languages.kinds import is_xml
from codeaudit.languages.specs import Language

_RENDERSCRIPT = r"(?:\s|//.*|/\*(?:(?!/\*|\*/)(?s:.))*+\*/)*+#(?:pragma|include)\b"


def _unless_renderscript_or_xml(text: str) -> str | None:
    return None if is_xml(text) or re.match(_RENDERSCRIPT, text) else "rust"


RUST = Language(
    name="rust",
    title="Rust",
    family="rust",
    family_index=4,
    suffixes=("rs",),
    shared_suffixes={"rs": _unless_renderscript_or_xml},
    grammar="tree_sitter_rust:language",
    comments="line_comment block_comment",
    strings="string_literal raw_string_literal",
    lookalikes="doc_comment inner_doc_comment_marker outer_doc_comment_marker string_content",
    docstring_parents="expression_statement",
    containers="mod_item impl_item trait_item declaration_list",
    functions="function_item",
    imports=r"^[ \t]*(?:pub )?use [\w:{},*\s]{1,2000};",
)
