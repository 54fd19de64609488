"""Bytes to text, the same way for every file we read."""

import re

import webencodings

_LINE_END = re.compile(r"\r+\n")


def decode(data: bytes) -> str:
    """Honour a byte-order mark, and end every line with LF."""
    text = webencodings.decode(data, webencodings.UTF8)[0]
    if "\r" in text:
        # Beside LF a lone CR ends no line for git, and our line numbers must be git's.
        text = _LINE_END.sub("\n", text) if "\n" in text else text.replace("\r", "\n")
    return text if not text or text.endswith("\n") else text + "\n"


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, leave form feeds and Unicode separators inside their line."""
    return text.split("\n")[:-1]
