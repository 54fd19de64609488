from codeaudit.languages.specs import Language

JAVA = Language(
    name="java",
    family="java",
    family_index=1,
    suffixes=("java",),
    grammar="tree_sitter_java:language",
    comments="line_comment block_comment",
    strings="string_literal",
    lookalikes="multiline_string_fragment string_fragment string_interpolation",
    docstring_parents="expression_statement",
    containers="class_declaration class_body interface_declaration interface_body "
    "enum_declaration enum_body enum_body_declarations record_declaration",
    functions="method_declaration",
    imports=r"^[ \t]*import [\w.* ]+;",
    test_paths=r"Tests?\.java$",
)
