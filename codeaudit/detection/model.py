"""The ensemble, and its file: a zip of plain arrays with a JSON header. Nothing is unpickled."""

import hashlib
import io
import json
import zipfile
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from codeaudit.core.errors import CodeauditError
from codeaudit.detection.features.extract import FEATURES_VERSION, Features
from codeaudit.detection.features.layout import Floats
from codeaudit.detection.header import HEADER_NAME, Header, ModelFile
from codeaudit.detection.lexicon import LOGITS, Lexicon, Reals
from codeaudit.detection.pooling import Pooling
from codeaudit.detection.trees import Trees
from codeaudit.plumbing.files import replacing

_PARTS = {"lexicon": Lexicon, "trees": Trees, "pooling": Pooling}


@dataclass(frozen=True, slots=True)
class Model:
    lexicon: Lexicon
    trees: Trees
    pooling: Pooling

    def score(self, features: Features) -> Reals:
        columns = self.lexicon.columns(self.lexicon.match(features))
        return group_logits(self.trees, np.column_stack([columns, features.layout]))


def group_logits(trees: Trees, columns: Floats) -> Reals:
    """One row a group: its `LOGITS` logits, of which the trees correct the first."""
    logits = columns[:, :LOGITS].astype(np.float64)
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
        array = np.load(io.BytesIO(archive.read(member)), allow_pickle=False)
        if array.dtype.kind == "f" and not np.isfinite(array).all():
            raise ValueError(f"{member} holds values that are not numbers")
        return array

    with file.open() as archive:
        parts = {
            name: part(**{field.name: read(f"{name}/{field.name}.npy") for field in fields(part)})
            for name, part in _PARTS.items()
        }
    return Model(**parts)


def save_model(model: Model, header: Header, path: Path) -> Header:
    """Returns the header as written: its id is a hash of everything else in the file."""
    members = {}
    for name in _PARTS:
        for field, array in asdict(getattr(model, name)).items():
            np.save(buffer := io.BytesIO(), array, allow_pickle=False)
            members[f"{name}/{field}.npy"] = buffer.getvalue()
    digest = hashlib.sha256(b"".join([repr(replace(header, id="")).encode(), *members.values()]))
    header = replace(header, id=digest.hexdigest()[:12])
    members[HEADER_NAME] = json.dumps(asdict(header), indent=1).encode()
    # Stored, not deflated: inflating would take a third of a small scan's time.
    with replacing(path) as stream, zipfile.ZipFile(stream, "w") as archive:
        for member, content in members.items():
            archive.writestr(zipfile.ZipInfo(member), content)
    return header
