"""Hide from a parser the uses of a preprocessor that it cannot follow.

Every byte keeps its offset, so the tree still fits the real text, which is what gets scored.
Patterns start with a literal, such as a line end in place of `^`, which `re` finds far sooner.
"""

import re
from collections.abc import Iterator

_COMMENT = r"//.*|/\*(?s:.*?)(?:\*/|\Z)"
COMMENT_OR_STRING = rf"""{_COMMENT}|"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.){{1,4}}'"""

_MAX_BRACKETS = 20
_DIRECTIVE = r"^[ \t]*#[ \t]*(if|el|endif)(?:[^\n\\/]|\\\n?|/(?![/*]))*+"
_PLAIN = r"""[^\n/"'(){}]"""
# One match passes over all that leaves the open brackets as they were, often many lines.
_BALANCED = rf"(?:{_PLAIN}++|\n(?![ \t]*#)|\({_PLAIN}*+\)|{COMMENT_OR_STRING})++"
_TOKEN = rf"(?m){_DIRECTIVE}|{_BALANCED}|([{{(])|([}})])".encode()
_MACRO = rb"[A-Z][A-Z0-9_]{2,}+(?:\([^()\n]*\))?"
_BARE_MACROS = (
    # class API_EXPORT Name
    *(
        rb"%s(?<!\w%s) (%s)(?= +(?!final\b)\w+\s*(?:final\b|[:{]))" % (word, word, _MACRO)
        for word in (b"class", b"struct")
    ),
    # Q_OBJECT or BEGIN_NAMESPACE(name), alone on its line and with no body below it
    rb"\n[ \t]*+((?=[A-Z0-9]*_)%s)[ \t]*(?=\n(?!\s*[{}),.;|&+<?:\"]))" % _MACRO,
    # Qt's sections
    rb"\n[ \t]*+(?:(?:public|protected|private) )?((?:slots|Q_SLOTS)(?=:)|(?:signals|Q_SIGNALS):)",
)
# The grammars take such a comment for a part of the macro.
_COMMENTED_DEFINE = rb'(?m)(\n[ \t]*+#[ \t]*define(?:[^\n"/]|"[^"\n]*"|/(?![/*]))*+)//(.{2,})$'


def simplify_c(source: bytes) -> bytes:
    data = bytearray(balance_branches(source))
    for pattern in _BARE_MACROS:
        for macro in re.finditer(pattern, source):
            data[macro.start(1) : macro.end(1)] = b" " * len(macro[1])
    return re.sub(_COMMENTED_DEFINE, _as_block_comment, b"\n" + data)[1:]


def _as_block_comment(define: re.Match[bytes]) -> bytes:
    return b"%s/*%s*/" % (define[1], b" " * len(define[2][2:]))


def balance_branches(source: bytes) -> bytes:
    """Where the branches of an `#if` open or close brackets, only the first one's count."""
    if b"endif" not in source:
        return source
    data = bytearray(source)
    for start, end in _unbalanced(source):
        data[start:end] = re.sub(rb"[^\n]", b" ", source[start:end])
    return bytes(data)


def _unbalanced(source: bytes) -> Iterator[tuple[int, int]]:
    """The directives of each such `#if`, and the unmatched brackets of its later branches."""
    # A branch is its directive, then each bracket in it that has no partner there.
    conditionals: list[list[list[re.Match[bytes]]]] = []
    for token in re.finditer(_TOKEN, source):
        if token[1] == b"if":
            conditionals.append([[token]])
        elif not conditionals or not token.lastindex:
            continue
        elif token[1] == b"el":
            conditionals[-1].append([token])
        elif token[1] == b"endif":
            first, *later = conditionals.pop()
            if any(len(branch) > 1 for branch in (first, *later)):
                hidden = (first[0], *(it for branch in later for it in branch), token)
                yield from (it.span() for it in hidden)
                for bracket in first[1:_MAX_BRACKETS] if conditionals else ():
                    _add_bracket(conditionals[-1][-1], bracket)
        else:
            _add_bracket(conditionals[-1][-1], token)


def _add_bracket(branch: list[re.Match[bytes]], bracket: re.Match[bytes]) -> None:
    if bracket[3] and branch[-1][2]:
        branch.pop()
    else:
        branch.append(bracket)
