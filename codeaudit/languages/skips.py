"""Which files are not scored, and why."""

import re

from codeaudit.core.changes import MIN_CHANGE_LINES, SkipReason
from codeaudit.languages.registry import LANGUAGES, is_notebook, language_by_suffix, matches

MAX_FILE_BYTES = 4_000_000
MAX_NOTEBOOK_BYTES = 50_000_000
MAX_LINE_LENGTH = 200_000
MAX_CHANGE_FILES = 50_000
MAX_CHANGE_BYTES = 1_000_000_000

_VENDORED_PATH = r"(?:^|/)(?:_?vendor(?:ed)?|(?:third|3rd)[-_]?party)/"
_VENDORED_FOLDERS = {name for spec in LANGUAGES.values() for name in spec.vendored_folders.split()}
# Below a source root, `vendor` is the name of a package.
_JAVA_ROOT = r"^(?:(?!vendor/)[^/]+/)*src/\w+/java/"
_GENERATED_PATH = r"(?:^|/)(?:dist|generated|__generated__|generated-sources)/|[._]generated\.\w+$"
_GENERATED_HEADER = (
    r"@generated\b|\bgenerated\b.{0,200}\bdo not (?:edit|modify|change)"
    r"|\bdo not (?:edit|modify|change)\b.{0,200}generated\b"
    r"|\b(?:file|code|class|module) (?:is|was|has been) (?:auto(?:matically)?[- ]?)generated"
    r"|^\W*auto(?:matically)?[- ]?generated (?:by|from|file|code)|^\W*generated from \S+\.g4"
)
# Comments and a docstring before the first line of code, with Java's and Go's package line.
_LEADING_COMMENTS = r'(?:\s+|(?:#|//|package ).*|(?s:/\*.*?(?:\*/|\Z)|""".*?(?:"""|\Z)))*'
# A header that credits an AI marks the very code we look for.
_AI_CREDIT = r"\b(?:AI|LLM|(?i:chatgpt|gpt|claude|copilot|codex|gemini|cursor))\b"
_CONTROL = r"[\x00-\x08\x0e-\x1a]"
_ORDINARY_LINE = r"(?m)^[ \t]*[^\s/*].{0,200}$"
_HEADER_LENGTH = 2_000
_MINIFIED_LINE_LENGTH = 300


def size_limit(path: str) -> int:
    """Most of a notebook is its outputs; the usual limit applies to its code."""
    return MAX_NOTEBOOK_BYTES if is_notebook(path) else MAX_FILE_BYTES


def reason_by_path(path: str) -> SkipReason | None:
    if "/vendor/" in path and matches(_JAVA_ROOT, path):
        path = path.replace("/vendor/", "/")
    path = path.lower()
    if matches(_VENDORED_PATH, path) or _VENDORED_FOLDERS.intersection(path.split("/")[:-1]):
        return SkipReason.VENDORED
    own = LANGUAGES[name].generated_paths if (name := language_by_suffix(path)) else ""
    return SkipReason.GENERATED if matches(_GENERATED_PATH, path) or matches(own, path) else None


def looks_generated(language: str, text: str) -> bool:
    dense = len(text) > max(_HEADER_LENGTH, _MINIFIED_LINE_LENGTH * text.count("\n"))
    # One long literal does not make the ordinary code around it minified.
    if dense and len(re.findall(_ORDINARY_LINE, text)) < MIN_CHANGE_LINES:
        return True
    start = text[:_HEADER_LENGTH]
    if "generated" not in start.lower() or not (header := re.match(_LEADING_COMMENTS, start)):
        return False
    patterns = (_GENERATED_HEADER, LANGUAGES[language].generated_headers)
    says_so = any(matches(it, header[0].lower(), re.DOTALL | re.MULTILINE) for it in patterns)
    return says_so and not matches(_AI_CREDIT, header[0])


def reason_unscorable(text: str) -> SkipReason | None:
    start = text[:_HEADER_LENGTH]
    if len(re.findall(_CONTROL, start)) > max(8, len(start) // 25):
        return SkipReason.BINARY
    if len(text) > MAX_LINE_LENGTH and max(map(len, text.split("\n"))) > MAX_LINE_LENGTH:
        return SkipReason.LONG_LINE
    return None
