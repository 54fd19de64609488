"""A model file's header: its id, thresholds and error rates. Reading it needs no numpy."""

import importlib
import json
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from codeaudit.core.errors import CodeauditError
from codeaudit.core.results import ErrorRates

MODEL_FORMAT = 1
HEADER_NAME = "header.json"
FALSE_ALARM_RATES = (0.001, 0.01, 0.05)


@dataclass(frozen=True, slots=True)
class Thresholds:
    """Logits to exceed, for one tolerated false-alarm rate."""

    tolerated: float
    change: float
    group: float
    """For the groups of a flagged change."""
    false_alarms: float
    recall: float
    tree: float
    """For the groups of a whole tree, where the rates are shares of lines."""
    tree_false_alarms: float
    tree_recall: float
    tree_false_alarms_spread: float
    """The standard deviation from one owner to the next; likewise for recall."""
    tree_recall_spread: float
    calibrated: float
    """Takes the place of `change` once a repository's own offset is taken off."""
    calibrated_false_alarms: float
    calibrated_recall: float
    recent_margin: float
    """How much higher recent human code reaches than old code of the same repositories."""

    @property
    def rates(self) -> ErrorRates:
        return ErrorRates(self.false_alarms, self.recall)


@dataclass(frozen=True, slots=True)
class Header:
    format: int
    features: int
    id: str
    families: tuple[str, ...]
    """The language families with measured error rates. Others are not scored."""
    thresholds: tuple[Thresholds, ...]
    typical_logit: float
    """The mean over repositories of their human commits' mean logit."""

    def thresholds_at(self, tolerated: float) -> Thresholds:
        for thresholds in self.thresholds:
            if thresholds.tolerated == tolerated:
                return thresholds
        raise CodeauditError(f"the model has no thresholds for a false-alarm rate of {tolerated}")


def bundled_model() -> Path:
    if stand_in := os.environ.get("CODEAUDIT_MODEL"):
        return Path(stand_in)
    return Path(str(importlib.import_module("codeaudit.models").__file__)).with_name("default.npz")


@contextmanager
def open_model(path: Path) -> Iterator[zipfile.ZipFile]:
    """Whatever goes wrong while the file is read becomes one clear error."""
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except OSError as error:
        raise CodeauditError(f"cannot read the model {path}: {error.strerror or error}") from error
    except (
        zipfile.BadZipFile, zlib.error, EOFError, LookupError, RuntimeError, TypeError, ValueError
    ) as error:  # fmt: skip
        raise CodeauditError(f"{path} is damaged, or is no codeaudit model: {error}") from error


@cache
def read_header(path: Path) -> Header:
    with open_model(path) as archive:
        fields = json.loads(archive.read(HEADER_NAME))
        if fields["format"] != MODEL_FORMAT:
            raise CodeauditError(
                f"{path} has model format {fields['format']}, and this release reads format "
                f"{MODEL_FORMAT}: upgrade codeaudit"
            )
        thresholds = tuple(
            Thresholds(**{name: float(value) for name, value in dict(point).items()})
            for point in fields["thresholds"]
        )
        families = tuple(map(str, fields["families"]))
        return Header(
            MODEL_FORMAT,
            int(fields["features"]),
            str(fields["id"]),
            families,
            thresholds,
            float(fields["typical_logit"]),
        )
