"""A run's settings in words, so that the reader of a report can repeat the run."""

from collections.abc import Iterator

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from codeaudit.config.schema import Config
from codeaudit.config.setup import Setup

_ALWAYS_LISTED = ("false_alarm_rate", "fail_on")


def list_settings(setup: Setup) -> Iterator[str]:
    """Name each setting that is not at its default, as a settings file or an option does."""
    settings, request = setup.settings, setup.request
    if settings.model:
        # Its path would say something about this machine, and nothing about the model.
        yield f"model = {setup.detector.model.header.id}"
    yield from _differences(replace(settings, model=None), Config())
    if settings.curvature:
        yield f"--curvature {settings.curvature.mode}"
    if request.rules_from:
        yield f"--rules-from {request.rules_from}"
    if request.no_source:
        yield "--no-source"


def _differences(table: Struct, default: Struct, prefix: str = "") -> Iterator[str]:
    for name, key in zip(default.__struct_fields__, default.__struct_encode_fields__, strict=True):
        value, usual = getattr(table, name), getattr(default, name)
        if isinstance(usual, Struct):
            yield from _differences(value, usual, f"{prefix}{key}.")
        elif name in _ALWAYS_LISTED or value != usual:
            yield f"{prefix}{key} = {_written(value)}"


def _written(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(value, enc_hook=str), indent=0).decode()
