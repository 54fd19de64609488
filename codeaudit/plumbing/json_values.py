"""Read JSON that other tools wrote, and that may have any shape."""

import json
from typing import Any

MAX_RECORD_BYTES = 50_000_000


def parse_object(text: str) -> dict[str, Any]:
    """Raises `ValueError` for anything but a JSON object."""
    try:
        value = json.loads(text)
    except RecursionError as error:
        raise ValueError("nested too deeply") from error
    if not isinstance(value, dict):
        raise ValueError("not a JSON object")
    return value


def dig(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def items(value: object, key: str) -> list[object]:
    found = dig(value, key)
    return found if isinstance(found, list) else []
