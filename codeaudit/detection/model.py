"""The ensemble, and its file: a zip of plain arrays with a JSON header. Nothing is unpickled."""

import io
import json
import mmap
import struct
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict, fields, replace

from codeaudit.core.errors import CodeauditError
from codeaudit.detection.features.batch import Batch
from codeaudit.detection.features.extract import FEATURES_VERSION, Features, extract_features
from codeaudit.detection.features.layout import Floats
from codeaudit.detection.header import HEADER_NAME, MODEL_FORMAT, Header, ModelFile
from codeaudit.detection.lexicon import Lexicon, Reals
from codeaudit.detection.messages import MessageModel
from codeaudit.detection.pooling import Pooling
from codeaudit.detection.trees import Trees
from codeaudit.plumbing.files import replacing

_PARTS: dict[str, Any] = {
    "lexicon": Lexicon,
    "trees": Trees,
    "pooling": Pooling,
    "message": MessageModel,
}
_MAX_ARRAY_HEADER_BYTES = 1_024
_ZIP_HEADER_BYTES = 30
_PADDING_FIELD = 0xD935
_ALIGNMENT = 16


class Model(Struct, frozen=True):
    lexicon: Lexicon
    trees: Trees
    pooling: Pooling
    message: MessageModel | None = None

    def score(self, features: Features) -> Reals:
        columns = self.lexicon.columns(self.lexicon.match(features))
        rows = np.column_stack([columns, features.layout])
        return group_logits(self.trees, rows, self.lexicon.families)

    def logits(self, batch: Batch) -> list[list[float]]:
        """Score each group, to the precision that is kept. Only the families in use cost time."""
        features = extract_features(batch, self.lexicon.used_families)
        logits: list[list[float]] = self.score(features).round(5).tolist()
        return logits


def group_logits(trees: Trees, columns: Floats, families: int) -> Reals:
    """One row a group: the lexicon's logits, of which the trees correct the first."""
    logits = columns[:, : 2 + families].astype(np.float64)
    logits[:, 0] += trees.predict(columns)
    return logits


# One model stays loaded, by its digest.
_loaded: dict[str, Model] = {}


def load_model(file: ModelFile) -> Model:
    if not (model := _loaded.get(file.digest)):
        model = _read_model(file)
        _loaded.clear()
        _loaded[file.digest] = model
    return model


def _read_model(file: ModelFile) -> Model:
    if (version := file.header.features) != FEATURES_VERSION:
        raise CodeauditError(
            f"{file.name} was trained on features of version {version}, and this release extracts "
            f"version {FEATURES_VERSION}"
        )

    def read(member: str) -> Any:
        array = _as_array(archive.read(member) if file.read else _mapped(archive, member))
        if array.dtype.kind == "f" and not np.isfinite(array).all():
            raise ValueError(f"{member} holds values that are not numbers")
        return array

    def read_fields(name: str) -> Iterator[Any]:
        for field in fields(_PARTS[name]):
            if field.required:
                yield read(f"{name}/{field.name}.npy")
            elif file.header.format > 1:
                yield read(f"{name}/{field.name}.npy").tolist()

    with file.open() as archive:
        absent = {"message"} - {member.partition("/")[0] for member in archive.namelist()}
        return Model(**{name: _PARTS[name](*read_fields(name)) for name in _PARTS.keys() - absent})


def _mapped(archive: zipfile.ZipFile, member: str) -> bytes | memoryview:
    """Only the bundled model is mapped: it cannot change, and needs no checksum."""
    assert archive.fp
    info = archive.getinfo(member)
    start = _content_offset(info, info.header_offset)
    whole = mmap.mmap(archive.fp.fileno(), 0, access=mmap.ACCESS_READ)
    return memoryview(whole)[start : start + info.file_size]


def _content_offset(info: zipfile.ZipInfo, header_offset: int) -> int:
    return header_offset + _ZIP_HEADER_BYTES + len(info.filename) + len(info.extra)


def _as_array(content: bytes | memoryview) -> Any:
    """Unlike `np.load`, this copies nothing. Like it, it refuses arrays of objects."""
    start = io.BytesIO(content[:_MAX_ARRAY_HEADER_BYTES])
    np.lib.format.read_magic(start)
    shape, by_column, kind = np.lib.format.read_array_header_1_0(start)
    values = np.frombuffer(content, kind, offset=start.tell())
    return np.require(values.reshape(shape, order="F" if by_column else "C"), requirements="A")


def save_model(model: Model, header: Header, path: Path) -> Header:
    """Returns the header as written: its id is a hash of everything else in the file."""
    import hashlib

    members, header = {}, replace(header, format=MODEL_FORMAT)
    for name in _PARTS:
        for field, array in (asdict(part) if (part := getattr(model, name)) else {}).items():
            np.save(buffer := io.BytesIO(), array, allow_pickle=False)
            members[f"{name}/{field}.npy"] = buffer.getvalue()
    digest = hashlib.sha256(b"".join([repr(replace(header, id="")).encode(), *members.values()]))
    header = replace(header, id=digest.hexdigest()[:12])
    members[HEADER_NAME] = json.dumps(header, indent=1, default=asdict).encode()
    # Stored, not deflated: inflating would take a third of a small scan's time.
    with replacing(path) as stream, zipfile.ZipFile(stream, "w") as archive:
        for member, content in members.items():
            # An extra field of padding aligns the content, so that it can be used where it lies.
            info = zipfile.ZipInfo(member)
            padding = -(_content_offset(info, archive.start_dir) + 4) % _ALIGNMENT
            info.extra = struct.pack("<HH", _PADDING_FIELD, padding) + bytes(padding)
            archive.writestr(info, content)
    return header
