from codeaudit.languages.specs import Language

PHP = Language(
    name="php",
    title="PHP",
    family="php",
    family_index=10,
    suffixes=("php", "phtml"),
    shebang=r"\bphp[\d.]*\b",
    grammar="tree_sitter_php:language_php",
    comments="comment",
    strings="string encapsed_string heredoc nowdoc",
    markup="text",
    lookalikes="heredoc_body heredoc_end heredoc_start nowdoc_body nowdoc_string string_content "
    "text_interpolation",
    containers="namespace_definition class_declaration interface_declaration trait_declaration "
    "enum_declaration declaration_list enum_declaration_list compound_statement "
    "text_interpolation",
    functions="function_definition method_declaration",
    imports=r"^[ \t]*use [\w\\{},\s]{1,2000};",
    test_paths=r"(?:^|/)Tests/|(?:Test|Cest)\.php$",
    generated_paths=r"(?:^|/)_ide_helper\w*\.php$",
)
