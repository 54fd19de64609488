"""Which files are not scored, and why."""

import re

from codeaudit.core.changes import MIN_CHANGE_LINES, SkipReason
from codeaudit.languages.registry import is_notebook

MAX_FILE_BYTES = 4_000_000
MAX_NOTEBOOK_BYTES = 50_000_000
MAX_LINE_LENGTH = 200_000
MAX_CHANGE_FILES = 50_000
MAX_CHANGE_BYTES = 1_000_000_000

_VENDORED_PATH = re.compile(
    r"(?:^|/)(?:_?vendor(?:ed)?|node_modules|bower_components|(?:third|3rd)[-_]?party"
    r"|site-packages|\.venv|\.yarn)/",
    re.IGNORECASE,
)
# Below a source root, `vendor` is the name of a package.
_JAVA_ROOT = re.compile(r"^(?:(?!vendor/)[^/]+/)*src/\w+/java/")
_GENERATED_PATH = re.compile(
    r"(?:^|/)(?:dist|generated|__generated__|generated-sources)/"
    r"|(?:_pb2(?:_grpc)?\.pyi?|\.pb(?:\.gw)?\.go|[.-]min\.[cm]?js|[._]generated\.\w+)$",
    re.IGNORECASE,
)
_GENERATED_HEADER = re.compile(
    r"@generated\b|\bgenerated\b.{0,200}\bdo not (?:edit|modify|change)"
    r"|\bdo not (?:edit|modify|change)\b.{0,200}generated\b"
    r"|\b(?:file|code|class|module) (?:is|was|has been) (?:auto(?:matically)?[- ]?)generated"
    r"|^\W*auto(?:matically)?[- ]?generated (?:by|from|file|code)"
    r"|^\W*generated (?:by django|from \S+\.g4)",
    re.IGNORECASE | re.DOTALL | re.MULTILINE,
)
# Comments and a docstring before the first line of code, with Java's and Go's package line.
_LEADING_COMMENTS = re.compile(
    r'(?:\s+|(?:#|//|package ).*|(?s:/\*.*?(?:\*/|\Z)|""".*?(?:"""|\Z)))*'
)
# A header that credits an AI marks the very code we look for.
_AI_CREDIT = re.compile(r"\b(?:AI|LLM|(?i:chatgpt|gpt|claude|copilot|codex|gemini|cursor))\b")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a]")
_ORDINARY_LINE = re.compile(r"^[ \t]*[^\s/*].{0,200}$", re.MULTILINE)
_HEADER_LENGTH = 2_000
_MINIFIED_LINE_LENGTH = 300


def size_limit(path: str) -> int:
    """Most of a notebook is its outputs; the usual limit applies to its code."""
    return MAX_NOTEBOOK_BYTES if is_notebook(path) else MAX_FILE_BYTES


def reason_by_path(path: str) -> SkipReason | None:
    if _VENDORED_PATH.search(path.replace("/vendor/", "/") if _JAVA_ROOT.search(path) else path):
        return SkipReason.VENDORED
    return SkipReason.GENERATED if _GENERATED_PATH.search(path) else None


def looks_generated(text: str) -> bool:
    dense = len(text) > max(_HEADER_LENGTH, _MINIFIED_LINE_LENGTH * text.count("\n"))
    # One long literal does not make the ordinary code around it minified.
    if dense and len(_ORDINARY_LINE.findall(text)) < MIN_CHANGE_LINES:
        return True
    start = text[:_HEADER_LENGTH]
    if "generated" not in start.lower() or not (header := _LEADING_COMMENTS.match(start)):
        return False
    return bool(_GENERATED_HEADER.search(header[0])) and not _AI_CREDIT.search(header[0])


def reason_unscorable(text: str) -> SkipReason | None:
    start = text[:_HEADER_LENGTH]
    if len(_CONTROL.findall(start)) > max(8, len(start) // 25):
        return SkipReason.BINARY
    if len(text) > MAX_LINE_LENGTH and max(map(len, text.split("\n"))) > MAX_LINE_LENGTH:
        return SkipReason.LONG_LINE
    return None
