"""What a file imports, in one spelling for every language, and the names that this gives it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from codeaudit.core.changes import Range
from codeaudit.languages.registry import LANGUAGES

_WORD = re.compile(r"\w+")
_QUOTED = re.compile(r"[\"'<]([^\"'<>\n]+)[\"'>]?")
_KEYWORDS = frozenset(("import", "from", "as", "type", "const", "let", "var", "require", "await"))
# An import in these languages brings in names without saying which.
_NAMELESS = ("c", "cpp", "csharp", "ruby", "shell", "swift")
_LONGEST_LIST = 5_000


class Import(NamedTuple):
    module: str
    names: frozenset[str]
    lines: Range
    """These are the lines of the whole statement."""


def dotted(name: str) -> str:
    """`os/exec` and `os::exec` both become `.os.exec.`, so whole words match as substrings."""
    words = (word for word in _WORD.findall(name.lower()) if word != "import")
    return f".{'.'.join(words)}."


def read_imports(language: str, text: str) -> list[Import]:
    found, line, position = [], 1, 0
    for match in re.finditer(LANGUAGES[language].imports, text, re.MULTILINE):
        start, end = _statement(text, *match.span())
        if start < position:
            continue
        line, position = line + text.count("\n", position, start), start
        lines = (line, line + text.count("\n", start, end))
        for module, names in _items(text[start:end], language):
            named = frozenset() if language in _NAMELESS else frozenset(names) - _KEYWORDS
            found.append(Import(dotted(module), named, lines))
    return found


def _statement(text: str, start: int, end: int) -> tuple[int, int]:
    """Widen a match to whole lines, and over a list of names that spans several."""
    line_start = text.rfind("\n", max(start - _LONGEST_LIST, 0), start) + 1 or max(
        start - _LONGEST_LIST, 0
    )
    if text[line_start:start].lstrip().startswith("}"):
        opening = text.rfind("{", max(start - _LONGEST_LIST, 0), start)
        line_start = text.rfind("\n", 0, opening) + 1 if opening >= 0 else line_start
    if text.startswith("(", end):
        end = max(text.find(")", end, end + _LONGEST_LIST), end)
    return line_start, max(text.find("\n", end, end + _LONGEST_LIST), end)


def _items(statement: str, language: str) -> Iterator[tuple[str, list[str]]]:
    if language == "go":
        for line in statement.split("\n"):
            if quoted := _QUOTED.search(line):
                last = _WORD.findall(re.sub(r"[/.]v\d+$", "", quoted[1]))[-1:]
                yield quoted[1], _WORD.findall(line[: quoted.start()]) + last
        return
    statement = re.sub(r"(?<=[\w;,]) *(?:#|//).*", "", statement)
    if quoted := _QUOTED.search(statement):
        yield quoted[1], _WORD.findall(statement[: quoted.start()])
        return
    shared = re.match(r"(?s).*?(?:\bimport\b|\{)|", statement)
    head = shared[0] if shared else ""
    for item in statement[len(head) :].split(","):
        words = _WORD.findall(item)
        name = _WORD.findall(head)[-1:] if words == ["self"] else words[-1:]
        yield f"{head} {item}", [] if "*" in item else name
