"""A run's settings in words, so that the reader of a report can repeat the run."""

from collections.abc import Iterator

import msgspec

from codeaudit.config.schema import Config
from codeaudit.config.setup import Setup

_ALWAYS_LISTED = ("false_alarm_rate", "fail_on")


def list_settings(setup: Setup) -> Iterator[str]:
    """Name each setting that is not at its default, as a settings file or an option does."""
    settings, request, default = setup.settings, setup.request, Config()
    for name, key in zip(Config.__struct_fields__, Config.__struct_encode_fields__, strict=True):
        value = getattr(settings, name)
        if name == "model" and value:
            # Its path would say something about this machine, and nothing about the model.
            yield f"model = {setup.detector.model.header.id}"
        elif name in _ALWAYS_LISTED or value != getattr(default, name):
            yield f"{key} = {_written(value)}"
    if settings.curvature:
        yield f"--curvature {settings.curvature.mode}"
    if request.rules_from:
        yield f"--rules-from {request.rules_from}"
    if request.no_source:
        yield "--no-source"


def _written(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(value, enc_hook=str), indent=0).decode()
