from codeaudit.languages.specs import Language

GO = Language(
    name="go",
    title="Go",
    family="go",
    family_index=3,
    suffixes=("go",),
    grammar="tree_sitter_go:language",
    comments="comment",
    strings="interpreted_string_literal raw_string_literal",
    lookalikes="interpreted_string_literal_content raw_string_literal_content",
    docstring_parents="expression_statement",
    functions="function_declaration method_declaration",
    imports=r'^[ \t]*import (?:\([^)]{0,5000}\)|(?:[\w.]+ )?"[^"\n]+")',
    vendored_paths=r"(?:^|/)Godeps/",
    generated_paths=r"\.pb(?:\.gw)?\.go$",
    formatter="gofmt -w",
)
