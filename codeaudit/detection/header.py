"""A model file's header: its id, thresholds and error rates. Reading it needs no numpy."""

import importlib
import io
import json
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct, convert

from codeaudit.core.errors import CodeauditError
from codeaudit.core.results import ErrorRates

MODEL_FORMAT = 2
_MODEL_VARIABLE = "CODEAUDIT_MODEL"
HEADER_NAME = "header.json"
FALSE_ALARM_RATES = (0.001, 0.01, 0.05)


class Thresholds(Struct, frozen=True):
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
    recall_by_size: tuple[tuple[int, float], ...] = ()
    """Each band of sizes has its fewest lines and its recall. They ascend."""
    origin_false_alarms: float = 0.0
    """These four are as for a tree, where each line is judged with its commit. An older model has
    none."""
    origin_recall: float = 0.0
    origin_false_alarms_spread: float = 0.0
    origin_recall_spread: float = 0.0

    def rates(self, as_tree: bool) -> ErrorRates:
        if as_tree:
            return ErrorRates(self.tree_false_alarms, self.tree_recall, "lines")
        return ErrorRates(self.false_alarms, self.recall, recall_by_size=self.recall_by_size)


class Header(Struct, frozen=True):
    format: int
    features: int
    id: str
    families: tuple[str, ...]
    """The language families with measured error rates. Others are not scored."""
    thresholds: tuple[Thresholds, ...]
    typical_logit: float
    """The mean over repositories of their human commits' mean logit."""
    human_logits: tuple[tuple[float, float], ...] = ()
    """Each pair has a rate, and the logit that today's human changes exceed at that rate."""

    def __post_init__(self) -> None:
        if not all(0 < rate <= 1 for rate, _ in self.human_logits):
            raise ValueError("it holds a rate that is no share")

    def thresholds_at(self, tolerated: float) -> Thresholds:
        for thresholds in self.thresholds:
            if thresholds.tolerated == tolerated:
                return thresholds
        raise CodeauditError(f"the model has no thresholds for a false-alarm rate of {tolerated}")


def bundled_model() -> Path:
    if stand_in := os.environ.get(_MODEL_VARIABLE):
        return Path(stand_in).absolute()
    return Path(str(importlib.import_module("codeaudit.models").__file__)).with_name("default.npz")


@contextmanager
def open_model(
    name: Path | str, read: Callable[[], bytes] | None = None
) -> Iterator[zipfile.ZipFile]:
    """Whatever goes wrong while the file is read becomes one clear error."""
    try:
        with zipfile.ZipFile(io.BytesIO(read()) if read else name) as archive:
            yield archive
    except OSError as error:
        raise CodeauditError(f"cannot read the model {name}: {error.strerror or error}") from error
    except (
        zipfile.BadZipFile, zlib.error, EOFError, LookupError, RuntimeError, TypeError, ValueError
    ) as error:  # fmt: skip
        raise CodeauditError(f"{name} is damaged, or is no codeaudit model: {error}") from error


class ModelFile(Struct, frozen=True):
    """A model as it was when the run began. It is small enough to send to a worker."""

    name: str
    header: Header
    digest: str
    """Scores are cached under this, since any file can claim any id in its header."""
    read: Callable[[], bytes] | None = None
    """The bundled model cannot change, so it is read by its name and trusted to give its id."""

    @classmethod
    def at(cls, path: Path | None = None) -> "ModelFile":
        if path or os.environ.get(_MODEL_VARIABLE):
            path = path or bundled_model()
            return cls.of(str(path), path.read_bytes)
        with open_model(path := bundled_model()) as archive:
            header = _read_header(archive, path)
        return cls(str(path), header, header.id)

    @classmethod
    def of(cls, name: str, read: Callable[[], bytes]) -> "ModelFile":
        with open_model(name, read) as archive:
            return cls(name, _read_header(archive, name), _digest(archive), read)

    @contextmanager
    def open(self) -> Iterator[zipfile.ZipFile]:
        with open_model(self.name, self.read) as archive:
            if self.read and _digest(archive) != self.digest:
                raise CodeauditError(f"the model {self.name} was replaced during the run")
            yield archive


def _digest(archive: zipfile.ZipFile) -> str:
    import hashlib

    assert isinstance(archive.fp, io.BytesIO)
    return hashlib.sha256(archive.fp.getvalue()).hexdigest()


def _read_header(archive: zipfile.ZipFile, name: Path | str) -> Header:
    fields = json.loads(archive.read(HEADER_NAME))
    if fields["format"] not in range(1, MODEL_FORMAT + 1):
        raise CodeauditError(
            f"{name} has model format {fields['format']}, and this release reads formats "
            f"up to {MODEL_FORMAT}: upgrade codeaudit"
        )
    return convert(fields, Header)
