from msgspec.structs import replace

from codeaudit.languages.specs import Language

TYPESCRIPT = Language(
    name="typescript",
    family="typescript",
    family_index=2,
    suffixes=("ts", "mts", "cts"),
    grammar="tree_sitter_typescript:language_typescript",
    comments="comment",
    strings="string template_string jsx_text",
    lookalikes="html_comment string_fragment",
    docstring_parents="expression_statement",
    containers="class_declaration abstract_class_declaration class_body export_statement "
    "statement_block internal_module",
    functions="function_declaration method_definition",
    imports=r"(?:from |import |require\(|import\()['\"][^'\"\n]{1,200}['\"]",
    test_paths=r"(?:^|/)spec/",
    vendored_folders="node_modules bower_components .yarn",
    generated_paths=r"[.-]min\.[cm]?js$",
    formatter="prettier --no-config --no-editorconfig --log-level=silent --write",
)
TSX = replace(
    TYPESCRIPT, name="tsx", suffixes=("tsx",), grammar="tree_sitter_typescript:language_tsx"
)
JAVASCRIPT = replace(
    TYPESCRIPT,
    name="javascript",
    suffixes=("js", "jsx", "mjs", "cjs"),
    shebang=r"\bnode\b",
    grammar="tree_sitter_javascript:language",
)
