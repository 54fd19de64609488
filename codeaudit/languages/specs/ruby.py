import re

from codeaudit.languages.specs import Language

# The grammar keeps the open heredocs and strings in 1,024 bytes, and can overrun them by one.
_MAX_OPEN_BYTES = 800
_HEREDOC = rb"""<<[~-]?(?:\w+|'[^'\n]*|"[^"\n]*|`[^`\n]*)"""


def _has_too_much_open(source: bytes) -> bool:
    """Heredocs pile up only within one line, or within the interpolations of others."""
    if b"<<" not in source:
        return False
    # For each open interpolation, the bytes in use when it opened.
    outer = [0]
    in_line = latest = 0
    for token in re.findall(rb"%s|#\{|[}\n]" % _HEREDOC, source):
        if token == b"\n":
            in_line = 0
        elif token == b"#{":
            outer.append(outer[-1] + latest + 5)
            in_line = latest = 0
        elif token == b"}":
            latest = max(outer.pop() - outer[-1] - 5, 0) if len(outer) > 1 else latest
        else:
            in_line = latest = in_line + len(token) + 2
        if outer[-1] + latest > _MAX_OPEN_BYTES:
            return True
    return False


RUBY = Language(
    name="ruby",
    title="Ruby",
    family="ruby",
    family_index=11,
    suffixes=("rb", "rake", "gemspec", "podspec", "ru", "jbuilder"),
    file_names="Rakefile Gemfile Guardfile Capfile Vagrantfile Podfile Fastfile Dangerfile",
    shebang=r"\bj?ruby[\d.]*\b",
    grammar="tree_sitter_ruby:language",
    crashes_parser=_has_too_much_open,
    comments="comment",
    strings="string bare_string heredoc_body",
    markup="uninterpreted",
    lookalikes="chained_string heredoc_beginning heredoc_content heredoc_end string_array "
    "string_content",
    containers="module class singleton_class body_statement",
    functions="method singleton_method",
    imports=r"^[ \t]*require[ (]['\"][^'\"\n]{1,200}",
    test_paths=r"(?:^|/)spec/",
    generated_paths=r"_pb\.rb$|(?:^|/)db/(?:\w+_)?schema\.rb$",
)
