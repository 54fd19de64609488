"""Read `.codeaudit.toml`, or `[tool.codeaudit]` in pyproject.toml, against the schema."""

import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any, get_args

import msgspec

from codeaudit.config.schema import RATES_BY_NAME, Config
from codeaudit.core.errors import CodeauditError, ConfigError
from codeaudit.git.repository import GitError
from codeaudit.git.snapshot import Snapshot
from codeaudit.plumbing.patterns import Patterns, is_valid
from codeaudit.plumbing.text import decode

CONFIG_FILES = (".codeaudit.toml", "pyproject.toml")
_MAX_BYTES = 1_000_000
_OUR_NAME = re.compile(r"code.?audit", re.IGNORECASE)
_NO_POLICY = re.compile(r"(?m)^\s*(?:#.*|fail-on\s*=\s*.nothing.)")
_POLICY = re.compile(
    r"fail.?on|declared|disclose.with|forbid\s*=|trailer.patterns|[\"']any[\"']", re.IGNORECASE
)
_TYPE_NAMES = {"str": "a string", "bool": "true or false", "array": "a list", "object": "a table"}


def read_config(source: Snapshot) -> tuple[bytes, str]:
    """Return the content and the name of the file that holds a snapshot's settings, if any does."""
    try:
        found = source.read(*CONFIG_FILES, max_size=_MAX_BYTES, most=1)
    except GitError:
        raise
    except CodeauditError as error:
        raise ConfigError(str(error)) from error
    return next(((content, name) for name, content in found.items()), (b"", CONFIG_FILES[0]))


def settings_file(root: Path) -> str | None:
    """Name the file in a work tree that holds settings, even empty or broken ones."""
    own, shared = (root / name for name in CONFIG_FILES)
    if own.exists() or own.is_symlink():
        return own.name
    content, _ = read_config(Snapshot(root))
    try:
        return shared.name if _our_table(decode(content)) != {} else None
    except (ValueError, RecursionError):
        return shared.name


def load_config(source: Snapshot) -> Config:
    content, name = read_config(source)
    return parse_config(content, name, source.describe(name))


def parse_config(content: bytes, file_name: str, label: str | None = None) -> Config:
    """`label` names the file in an error."""
    text = decode(content)
    try:
        table = _our_table(text) if file_name == "pyproject.toml" else _parse_toml(text)
        return _convert(table) if table != {} else Config()
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{label or file_name}: {error}") from error


def mentions_policy(content: bytes, file_name: str) -> bool:
    """Tell whether a file that cannot be parsed was meant to set a policy."""
    text = _NO_POLICY.sub("", decode(content))
    if file_name == "pyproject.toml" and (ours := _OUR_NAME.search(text)):
        text = text[ours.start() :]
    return bool(_POLICY.search(text))


def _parse_toml(text: str) -> dict[str, Any]:
    if not text:
        return {}
    import tomllib

    return tomllib.loads(text)


# The target and the checkout mostly have the same file, and it may be long.
@lru_cache(maxsize=1)
def _our_table(pyproject: str) -> Any:
    """A table whose name is nearly ours is an error, or it would switch its policy off."""
    try:
        document = _parse_toml(pyproject)
    except (ValueError, RecursionError):
        if _OUR_NAME.search(pyproject):
            raise
        return {}
    tables: dict[tuple[str, ...], Any] = {
        (k,): v for k, v in document.items() if isinstance(v, dict)
    }
    tables |= {(*outer, name): value for outer in tables for name, value in tables[outer].items()}
    ours = tables.pop(("tool", "codeaudit"), {})
    for names, value in tables.items():
        if isinstance(value, dict) and _nearest(names[-1].lower(), ["codeaudit"], 0.8):
            raise ValueError(f"unknown table [{'.'.join(names)}]; did you mean [tool.codeaudit]?")
    return ours


def _convert(table: Any) -> Config:
    if isinstance(table, dict) and (rate := table.get("false-alarm-rate")) is not None:
        if (rate := RATES_BY_NAME.get(str(rate), rate)) not in RATES_BY_NAME.values():
            raise ValueError(f"'false-alarm-rate' must be one of {_quoted(RATES_BY_NAME)}")
        table = table | {"false-alarm-rate": rate}
    if isinstance(table, dict) and table.get("model") == "":
        table = table | {"model": None}
    try:
        return msgspec.convert(table, Config, dec_hook=_convert_own_type)
    except msgspec.ValidationError as error:
        raise ValueError(_reworded(str(error))) from error


def _convert_own_type(kind: type, value: Any) -> Any:
    if kind is Patterns:
        patterns = Patterns(msgspec.convert(value, list[str]))
        if invalid := [pattern for pattern in patterns if not is_valid(pattern)]:
            raise ValueError(f"{invalid[0]!r} is no valid pattern")
        return patterns
    path = Path(text := msgspec.convert(value, str))
    if path.anchor or ".." in path.parts or "\0" in text:
        raise ValueError("this must be a path inside the repository")
    return path


def _reworded(message: str) -> str:
    """Put the library's message into the words of a settings file, and offer the choices."""
    problem, _, place = message.partition(" - at `$")
    keys = re.findall(r"[a-z-]+", place)
    kind: Any = Config
    for key in keys:
        kind = next(f.type for f in msgspec.structs.fields(kind) if f.encode_name == key)
        kind = next(iter(get_args(kind)), kind)
    if unknown := re.fullmatch(r"(?s)Object contains unknown field `(.*)`", problem):
        nearest = _nearest(unknown[1], kind.__struct_encode_fields__, 0)
        return f"unknown key '{unknown[1]}'; did you mean '{nearest}'?"
    if problem.startswith("Invalid enum value"):
        return f"'{keys[-1]}' must be one of {_quoted(kind)}, not {problem.split(' ', 3)[3]}"
    if (expected := re.match(r"Expected `(\w+)", problem)) and expected[1] in _TYPE_NAMES:
        problem = (
            f"{'each item' if place.endswith(']`') else 'this'} must be {_TYPE_NAMES[expected[1]]}"
        )
    return f"'{'.'.join(keys)}': {problem}" if keys else problem


def _nearest(word: str, known: Iterable[str], cutoff: float) -> str | None:
    from difflib import get_close_matches

    return next(iter(get_close_matches(word, known, 1, cutoff)), None)


def _quoted(choices: Iterable[str]) -> str:
    return ", ".join(f'"{choice}"' for choice in choices)
