"""Enter our script in lefthook's configuration, and leave the rest of that file as it is.

It is a script, as lefthook skips its commands unless the branch that is checked out has changes.
"""

import json
import re
from pathlib import Path

from codeaudit.core.errors import CodeauditError
from codeaudit.integrations.hooks.scripts import READS_INPUT, edit_file, read_script

SCRIPT = "codeaudit"

_STEMS = ("lefthook", ".lefthook", ".config/lefthook")
_SUFFIXES = (".yml", ".yaml", ".toml", ".json", ".jsonc")
_SOURCE_DIR = re.compile(r"""(?m)^\s*"?source_dir"?\s*[:=]\s*["']?([^"'#\r\n]*[^"'#\s])""")
_COMMENT = r"[ \t]*(?:#.*)?\r?\n"
_BLANK = f"(?:{_COMMENT})*"


def find_config(root: Path) -> Path | None:
    files = (root / f"{stem}{suffix}" for suffix in _SUFFIXES for stem in _STEMS)
    return next((file for file in files if file.is_file()), None)


def script_path(root: Path, config: Path, hook: str) -> Path:
    chosen = _SOURCE_DIR.search(read_script(config))
    return root / (chosen[1] if chosen else ".lefthook") / hook / SCRIPT


def is_lefthook_s(script: str) -> bool:
    return "call_lefthook" in script


def is_entered(config: Path, hook: str) -> bool:
    text = read_script(config)
    return _without(text, config, hook) != text


def settings_for(config: Path, hook: str) -> str:
    """Return the hook's section of a YAML file, or else the whole file."""
    found = _section(text := read_script(config), "", hook)
    return found[0] if found else text


def enter(config: Path, hook: str) -> None:
    text = read_script(config)
    if is_entered(config, hook):
        return
    entry: dict[str, str | bool] = {"runner": "sh"}
    if hook in READS_INPUT:
        entry["use_stdin"] = True
    ended = text if text.endswith("\n") or not text else f"{text}\n"
    try:
        if config.suffix == ".toml":
            pairs = (f"{key} = {json.dumps(value)}\n" for key, value in entry.items())
            text = f"{ended}\n[{hook}.scripts.{SCRIPT}]\n{''.join(pairs)}"
        elif config.suffix.startswith(".json"):
            document = json.loads(text)
            document.setdefault(hook, {}).setdefault("scripts", {})[SCRIPT] = entry
            text = json.dumps(document, indent=2) + "\n"
        else:
            flow = json.dumps(entry).replace('"', "")
            text = _nest(ended, "", [hook, "scripts"], f"{SCRIPT}: {flow}")
    except (ValueError, AttributeError, TypeError) as error:
        wanted = json.dumps({hook: {"scripts": {SCRIPT: entry}}})
        raise CodeauditError(f"{config} cannot be edited safely: add {wanted} to it") from error
    _write(config, text)


def remove(config: Path, hook: str) -> None:
    if is_entered(config, hook):
        _write(config, _without(read_script(config), config, hook))


def _write(config: Path, text: str) -> None:
    edit_file(config, re.sub(r"\r?\n", "\r\n", text) if "\r\n" in text else text)


def _section(text: str, indent: str, key: str) -> re.Match[str] | None:
    """Match a key of block-style YAML: its line, what follows the colon, and the lines under it."""
    head = f"""^(\ufeff?{indent}["']?{re.escape(key)}["']?[ \t]*:(.*)\n)"""
    return re.search(f"(?m){head}((?:{_BLANK}{indent}[ \t]+\\S.*\n)*)", text)


def _indent(block: str, outer: str) -> str:
    first = re.match(f"{_BLANK}([ \t]*)[^\\s#]", block)
    return first[1] if first else f"{outer}  "


def _nest(text: str, indent: str, keys: list[str], line: str) -> str:
    """Add a line under a path of keys, and those keys that are missing."""
    if not keys:
        return f"{text}{indent}{line}\n"
    if not (found := _section(text, indent, keys[0])):
        if re.search(f"(?m)^{indent}(?:<<|{{)", text):
            raise ValueError("a new key could replace a merged one")
        return f"{text}{indent}{keys[0]}:\n{_nest('', f'{indent}  ', keys[1:], line)}"
    if found[2].partition("#")[0].strip():
        raise ValueError("this is no plain block")
    inner = _nest(found[3], _indent(found[3], indent), keys[1:], line)
    return text[: found.start(3)] + inner + text[found.end(3) :]


def _unnest(text: str, indent: str, keys: list[str]) -> str:
    """Remove the last of a path of keys, and those above it that hold nothing else."""
    if not (found := _section(text, indent, keys[0])):
        return text
    inner = _unnest(found[3], _indent(found[3], indent), keys[1:]) if keys[1:] else ""
    if keys[1:] and inner == found[3]:
        return text
    return text[: found.start()] + (found[1] + inner if inner.strip() else "") + text[found.end() :]


def _without(text: str, config: Path, hook: str) -> str:
    if config.suffix == ".toml":
        return re.sub(rf"(?m)(?:^\r?\n)?^\[{hook}\.scripts\.{SCRIPT}\].*\n(?:\w.*\n)*", "", text)
    if not config.suffix.startswith(".json"):
        return _unnest(text, "", [hook, "scripts", SCRIPT])
    try:
        document = json.loads(text)
        del document[hook]["scripts"][SCRIPT]
    except (ValueError, KeyError, TypeError):
        return text
    return json.dumps(document, indent=2) + "\n"
