from codeaudit.languages.specs import Language

SWIFT = Language(
    name="swift",
    title="Swift",
    family="swift",
    family_index=9,
    suffixes=("swift",),
    shebang=r"\bswift\b",
    grammar="tree_sitter_swift:language",
    comments="comment multiline_comment",
    strings="line_string_literal multi_line_string_literal raw_string_literal",
    lookalikes="key_path_string_expression line_str_text multi_line_str_text raw_str_part "
    "raw_str_continuing_indicator raw_str_end_part raw_str_interpolation "
    "raw_str_interpolation_start str_escaped_char",
    containers="class_declaration class_body enum_class_body protocol_declaration protocol_body",
    functions="function_declaration",
    imports=r"^[ \t]*(?:@\w+ )*(?:\w+ )?import [\w. ]+$",
    test_paths=r"Tests/|(?:Tests?|Spec)\.swift$",
    vendored_paths=r"(?:^|/)(?:Pods|Carthage/(?:Checkouts|Build)|\.build/checkouts)/",
    generated_paths=r"\.(?:pb|grpc)\.swift$",
    generated_headers=r"\bgenerated using (?:sourcery|swiftgen)",
)
