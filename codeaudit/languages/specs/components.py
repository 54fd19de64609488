"""Vue, Svelte and Astro files, of which only the scripts are scored."""

import re

from msgspec.structs import replace

from codeaudit.languages.notebooks import FILLER
from codeaudit.languages.specs.typescript import TYPESCRIPT

# An attribute may hold a `>`, as in Vue's `generic="T extends List<U>"`.
_SCRIPT = (
    r"""(?is)<script(?=[\s>])(?:[^<>"']|"[^"]{0,500}"|'[^']{0,500}'){0,500}+(?<!/)>"""
    r"(.*?)(?:</script\s*>|\Z)"
)
_FRONT_MATTER = r"(?ms)^[ \t]*---(.*?)(?:^[ \t]*---|\Z)"


def _keep(text: str, spans: list[tuple[int, int]]) -> str:
    """Only the text within the spans, each line where it was."""
    lines = [FILLER] * text.count("\n")
    row = offset = 0
    for start, end in spans:
        row, offset = row + text.count("\n", offset, start), start
        pieces = text[start:end].split("\n")
        for index, piece in enumerate(pieces):
            if piece.strip() or 0 < index < len(pieces) - 1:
                lines[row + index] = lines[row + index].removeprefix(FILLER) + piece
    return "".join(f"{line}\n" for line in lines)


def _scripts(text: str) -> str:
    return _keep(text, [script.span(1) for script in re.finditer(_SCRIPT, text)])


def _front_matter_and_scripts(text: str) -> str:
    front = re.search(_FRONT_MATTER, text)
    # Further down, a row of dashes is part of the page.
    if not front or "<" in re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", text[: front.start()]):
        return _scripts(text)
    scripts = re.compile(_SCRIPT).finditer(text, front.end())
    return _keep(text, [found.span(1) for found in (front, *scripts)])


VUE = replace(TYPESCRIPT, name="vue", suffixes=("vue",), shebang="", code_in=_scripts)
SVELTE = replace(VUE, name="svelte", suffixes=("svelte",))
ASTRO = replace(VUE, name="astro", suffixes=("astro",), code_in=_front_matter_and_scripts)
