"""A Jupyter notebook as Python source, each line of code on the line that holds it in the file."""

import json
import json.scanner
from typing import Any

FILLER = "\f\f"
"""Stands for a line of the file that holds no code. To a parser it is blank."""
_LFS_POINTER = "version https://git-lfs."


class _Placed(str):
    """A JSON string that knows where it starts."""

    offset = 0


def _read_string(document: str, start: int, strict: bool) -> tuple[str, int]:
    value, end = json.decoder.scanstring(document, start, strict)  # type: ignore[attr-defined]
    placed = _Placed(value)
    placed.offset = start
    return placed, end


def notebook_code(document: str) -> str | None:
    """None for a notebook in another language. Raises `ValueError` if it is no notebook."""
    if (lines := notebook_lines(document)) is None:
        return None
    # JSON can spell half a surrogate pair, which no encoding holds.
    return "".join(f"{line}\n" for _, line in lines).encode(errors="replace").decode()


def notebook_lines(document: str) -> list[tuple[int, str]] | None:
    """Each line, with the number of the file's line that holds it.

    The two differ only where a tool wrote a whole cell on one line: the cell then follows below.
    """
    if not document.strip():
        return []
    if document.startswith(_LFS_POINTER):
        return None
    decoder: Any = json.JSONDecoder()
    decoder.parse_string = _read_string
    decoder.scan_once = json.scanner.py_make_scanner(decoder)  # type: ignore[attr-defined]
    try:
        notebook = decoder.decode(document)
        metadata = notebook.get("metadata", {})
        language = metadata.get("kernelspec", {}).get("language")
        language = language or metadata.get("language_info", {}).get("name") or "python"
        if not language.lower().startswith("python"):
            return None
        lines: list[tuple[int, str]] = []
        number, offset = 1, 0
        for source in (cell["source"] for cell in notebook["cells"] if cell["cell_type"] == "code"):
            for piece in [source] if isinstance(source, _Placed) else source:
                number, offset = number + document.count("\n", offset, piece.offset), piece.offset
                lines += [(gap, FILLER) for gap in range(len(lines) + 1, number)]
                code = piece.replace("\r", "").removesuffix("\n")
                lines += [(number, line) for line in code.split("\n")]
    except (AttributeError, KeyError, RecursionError, TypeError) as error:
        raise ValueError("not a notebook of format 4") from error
    return lines
