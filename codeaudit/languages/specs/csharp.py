from codeaudit.languages.preprocessor import balance_branches
from codeaudit.languages.specs import Language

CSHARP = Language(
    name="csharp",
    title="C#",
    family="csharp",
    family_index=7,
    suffixes=("cs", "csx"),
    grammar="tree_sitter_c_sharp:language",
    for_parser=balance_branches,
    comments="comment documentation_comment",
    strings="string_literal verbatim_string_literal raw_string_literal "
    "interpolated_string_expression",
    lookalikes="raw_string_content raw_string_end raw_string_start string_content "
    "string_literal_content string_literal_encoding",
    containers="namespace_declaration class_declaration struct_declaration record_declaration "
    "interface_declaration extension_declaration extension_body declaration_list preproc_if "
    "preproc_else",
    functions="method_declaration",
    imports=r"^[ \t]*(?:global )?using [\w.= ]+;",
    test_paths=r"Tests?(?:/|\.cs$)",
    generated_paths=r"\.(?:designer|g|g\.i|feature)\.cs$|(?:^|/)obj/(?:debug|release)/",
    generated_headers=r"<auto-?generated\b",
)
