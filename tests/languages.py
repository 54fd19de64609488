"""A sample of each language, and a model that scores whichever languages a test asks for."""

import json
import zipfile

from codeaudit.detection.header import HEADER_NAME
from codeaudit.languages.registry import FAMILIES
from tests.support import AI_JAVA, AI_PYTHON, SMALL_MODEL, sample

_SUFFIXES = ("ts", "js", "go", "rs", "c", "cpp", "cs", "kt", "swift", "php", "rb", "sh")
SAMPLES = {"py": AI_PYTHON, "java": AI_JAVA} | {it: sample(f"assistant.{it}") for it in _SUFFIXES}
SAMPLES["tsx"] = SAMPLES["ts"]


def model_for(folder, families=FAMILIES):
    """The small model's weights, under a header that lists these families."""
    path = folder / "relabelled.npz"
    with zipfile.ZipFile(SMALL_MODEL) as source, zipfile.ZipFile(path, "w") as copy:
        for name in source.namelist():
            data = source.read(name)
            if name == HEADER_NAME:
                data = json.dumps(json.loads(data) | {"families": list(families)})
            copy.writestr(name, data)
    return path


def skipped(change):
    return {file["path"]: file["reason"] for file in change["skipped"]}


def languages(change):
    return {group["path"]: group["language"] for group in change["groups"]}
