"""In each language, groups end between definitions, and prose is told from code."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeaudit.core.changes import FileChange, to_lines
from codeaudit.languages.grammar import Role
from codeaudit.languages.groups import cut_groups
from codeaudit.languages.parsing import parse
from codeaudit.languages.registry import LANGUAGES, language_by_suffix
from tests.languages import SAMPLES


def groups_of(language, text):
    file = FileChange.whole("a", language, text)
    return cut_groups(parse(file), file.added)


def first_lines(language, text):
    lines = text.split("\n")
    return [lines[group.ranges[0][0] - 1].strip() for group in groups_of(language, text)]


def role_at(parsed, offset):
    roles = parsed.roles[(parsed.starts <= offset) & (offset < parsed.ends)]
    return next((role for role in (Role.COMMENT, Role.STRING) if role in roles), Role.CODE)


@pytest.mark.parametrize(
    ("suffix", "opening"),
    [
        ("c", "/**"),
        ("cpp", "/// Returns the cached"),
        ("cs", "/// <summary>"),
        ("kt", "/**"),
        ("swift", "/// Loads"),
        ("php", "/**"),
        ("rb", "# Runs the block"),
        ("sh", "# Create the archive"),
    ],
)
def test_a_group_starts_at_a_definition_with_its_comment(suffix, opening):
    (_, second) = first_lines(language_by_suffix(f"a.{suffix}"), SAMPLES[suffix])
    assert second.startswith(opening)


PROSE = {
    "c": '/** NOTE */\n#define A CODE // NOTE\nvoid f() { "TEXT"; g("// TEXT", CODE); } // NOTE\n',
    "cpp": '/// NOTE\nauto CODE = R"x(\n/* TEXT */ )" TEXT\n)x"; /* NOTE */\n',
    "csharp": '/// NOTE\nvar CODE = $"TEXT{a}" + @"\n// TEXT" + """\nTEXT\n"""; /* NOTE */\n',
    "kotlin": '/** NOTE /* NOTE */ NOTE */\ncontext(_: A)\nfun CODE() {\n"TEXT"\n'
    'f("""\n// TEXT""", $$"${TEXT}") // NOTE\n}\n',
    "swift": '/// NOTE\n/* /* a */ NOTE */\nvar CODE: A { "TEXT" }\n'
    'f(#"TEXT"#, """\n// TEXT\n""")\n',
    "php": "TEXT<?php /** NOTE */ 'TEXT'; # NOTE\n"
    "CODE(<<<A\n// TEXT\nA, <<<'B'\nTEXT\nB, \"TEXT\");\n",
    "ruby": "=begin\nNOTE\n=end\ndef CODE\n  'TEXT' # NOTE\nend\nf(<<~A, %w[TEXT])\n  # TEXT\nA\n",
    "shell": "# NOTE\nCODE 'TEXT' \"# TEXT\" $'TEXT' a#CODE <<'A'\n# TEXT\nA\n\"TEXT\" # NOTE\n",
}


@pytest.mark.parametrize("language", PROSE)
def test_comments_and_strings_are_known(language):
    text = PROSE[language]
    parsed = parse(FileChange.whole("a", language, text))
    for word, role in (("NOTE", Role.COMMENT), ("TEXT", Role.STRING), ("CODE", Role.CODE)):
        offsets = [at for at in range(len(text)) if text.startswith(word, at)]
        assert {role_at(parsed, offset) for offset in offsets} == {role}, word


def functions(opening="if (a) {", count=4):
    body = "".join(f"    call({number});\n" for number in range(14))
    return "".join(f"void f{n}(int a) {{\n{opening}\n{body}  }}\n}}\n\n" for n in range(count))


BRANCHES = "#if OLD\n  if (a) { // }\n#elif NEW\n  if (g('{',\n#if X\n1\n#endif\n)) {\n#endif"


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("c", functions(BRANCHES)),
        ("cpp", functions(BRANCHES)),
        ("csharp", f"class A {{\n{functions(BRANCHES)}}}\n"),
        ("c", f'#ifndef A\n#if B\nextern "C" {{\n#endif\n{functions()}#if B\n}}\n#endif\n#endif\n'),
        ("cpp", f"class API_EXPORT A : public B {{\nQ_OBJECT\npublic slots:\n{functions()}}};\n"),
        ("cpp", f"BEGIN_NAMESPACE(a)\n{functions()}END_NAMESPACE(a)\n"),
    ],
    ids=["c", "cpp", "csharp", "extern", "qt", "namespace"],
)
def test_the_preprocessor_does_not_hide_where_functions_start(language, text):
    assert first_lines(language, text)[1:] == [f"void f{n}(int a) {{" for n in (1, 2, 3)]
    parsed = parse(FileChange.whole("a", language, text))
    names = [parsed.grammar.names[kind] for kind in parsed.kinds]
    assert names.count(LANGUAGES[language].functions) == 4


PIECES = ["#if A\n", "#else\n", "#endif\n", "#define A 1 // é", "A_B", "class API A", *'{}()"\n\\']


@given(
    st.sampled_from([spec for spec in LANGUAGES.values() if spec.for_parser]),
    st.lists(st.sampled_from([*PIECES, "/*", "context(", ' $$"'])),
)
def test_the_parser_s_text_keeps_every_offset(spec, pieces):
    source = "".join(pieces).encode()
    changed = spec.for_parser(source)
    assert list(map(len, changed.split(b"\n"))) == list(map(len, source.split(b"\n")))


@pytest.mark.parametrize(
    ("language", "text", "lines"),
    [
        ("php", "<p>\n<?php\nf('?>');\ng();\n?>\n<!-- a -->\n<b><?= 1 ?>\n</b>\n", [2, 3, 4, 5, 7]),
        ("php", "<p>No code.</p>\n", []),
        ("ruby", "run\n__END__\nany\ndata\n", [1, 2]),
    ],
)
def test_text_around_the_code_is_in_no_group(language, text, lines):
    assert [line for group in groups_of(language, text) for line in to_lines(group.ranges)] == lines
