"""Parse and check `.codeaudit.toml`, or `[tool.codeaudit]` in pyproject.toml."""

import tomllib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, fields
from pathlib import PurePosixPath
from typing import Any, TypeVar

from codeaudit.audit.topics import Topic
from codeaudit.config.policy import FailOn, PathRule
from codeaudit.config.settings import RATES_BY_NAME
from codeaudit.core.errors import CodeauditError, ConfigError
from codeaudit.git.snapshot import Snapshot
from codeaudit.plumbing.patterns import Patterns
from codeaudit.plumbing.text import decode
from codeaudit.provenance.signatures import Signature

Value = TypeVar("Value")

CONFIG_FILES = (".codeaudit.toml", "pyproject.toml")
MAX_CONFIG_BYTES = 1_000_000
_TYPE_NAMES = {str: "a string", bool: "true or false", list: "a list", dict: "a table"}


@dataclass(frozen=True, slots=True)
class Config:
    """Each field is a key, with dashes for underscores."""

    fail_on: FailOn = FailOn.NOTHING
    false_alarm_rate: float | None = None
    exclude: Patterns = field(default_factory=Patterns)
    paths: tuple[PathRule, ...] = ()
    signatures: tuple[Signature, ...] = ()
    review: tuple[Topic, ...] = ()
    model: str | None = None
    """A path from the top of the repository."""


def load_config(source: Snapshot) -> Config:
    try:
        found = source.read(*CONFIG_FILES, max_size=MAX_CONFIG_BYTES)
    except CodeauditError as error:
        raise ConfigError(str(error)) from error
    name = next((name for name in CONFIG_FILES if name in found), None)
    return parse_config(found[name], name, source.describe(name)) if name else Config()


def parse_config(content: bytes, file_name: str, label: str | None = None) -> Config:
    """`label` names the file in an error."""
    text, shared = decode(content), file_name == "pyproject.toml"
    if shared and "codeaudit" not in text:
        return Config()
    try:
        table = tomllib.loads(text)
        if shared:
            table = _get(_get(table, "tool", dict, {}), "codeaudit", dict, {})
        return _config(table)
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{label or file_name}: {error}") from error


def _config(table: dict[str, Any]) -> Config:
    _check_keys(table, Config)
    model = _get(table, "model", str, "")
    if model.startswith("/") or ".." in PurePosixPath(model).parts or "\0" in model:
        raise ValueError("'model' must be a path inside the repository")
    return Config(
        fail_on=_fail_on(table),
        false_alarm_rate=_rate(table.get("false-alarm-rate")),
        exclude=Patterns.checked(_list_of(table, "exclude", str)),
        paths=tuple(map(_path_rule, _list_of(table, "paths", dict))),
        signatures=tuple(map(_signature, _list_of(table, "signatures", dict))),
        review=tuple(map(_topic, _list_of(table, "review", dict))),
        model=str(PurePosixPath(model)) if model else None,
    )


def _path_rule(table: dict[str, Any]) -> PathRule:
    _check_keys(table, PathRule)
    rule = PathRule(Patterns.checked(_list_of(table, "match", str)), _fail_on(table))
    if not rule.match.lines or rule.fail_on is FailOn.NOTHING:
        raise ValueError("each [[paths]] needs 'match', and a 'fail-on' that rejects something")
    return rule


def _topic(table: dict[str, Any]) -> Topic:
    _check_keys(table, Topic)
    if not (name := _get(table, "name", str, "")):
        raise ValueError("each [[review]] needs 'name'")
    match = Patterns.checked(_list_of(table, "match", str))
    return Topic(name, match, _list_of(table, "imports", str))


def _signature(table: dict[str, Any]) -> Signature:
    _check_keys(table, Signature)
    marks = {key: _list_of(table, key, str) for key in table if key not in ("agent", "weak")}
    texts = [text for its_texts in marks.values() for text in its_texts]
    agent = _get(table, "agent", str, "")
    # Matching goes by letters, so a text without any would match every commit.
    if not agent or not texts or not all(any(map(str.isalpha, text)) for text in texts):
        raise ValueError("each [[signatures]] needs 'agent', and texts with letters to match")
    named = {key.replace("-", "_"): its_texts for key, its_texts in marks.items()}
    return Signature(agent, **named, weak=_get(table, "weak", bool, False))


def _fail_on(table: dict[str, Any]) -> FailOn:
    return FailOn(_one_of("fail-on", table.get("fail-on", FailOn.NOTHING), list(FailOn)))


def _rate(value: object) -> float | None:
    if value is None or (isinstance(value, float) and value in RATES_BY_NAME.values()):
        return value
    return RATES_BY_NAME[_one_of("false-alarm-rate", value, RATES_BY_NAME)]


def _one_of(key: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        quoted = ", ".join(f'"{choice}"' for choice in choices)
        raise ValueError(f"'{key}' must be one of {quoted}, not {value!r}")
    return value


def _get(table: dict[str, Any], key: str, kind: type[Value], default: Value) -> Value:
    value = table.get(key, default)
    if not isinstance(value, kind):
        raise ValueError(f"'{key}' must be {_TYPE_NAMES[kind]}")
    return value


def _list_of(table: dict[str, Any], key: str, kind: type[Value]) -> tuple[Value, ...]:
    values: Sequence[Any] = _get(table, key, list, [])
    if not all(isinstance(value, kind) for value in values):
        raise ValueError(f"each item of '{key}' must be {_TYPE_NAMES[kind]}")
    return tuple(values)


def _check_keys(table: dict[str, Any], shape: type[Config | PathRule | Signature | Topic]) -> None:
    known = [known.name.replace("_", "-") for known in fields(shape)]
    for key in table:
        if key not in known:
            from difflib import get_close_matches

            (nearest,) = get_close_matches(key, known, n=1, cutoff=0)
            raise ValueError(f"unknown key '{key}'; did you mean '{nearest}'?")
