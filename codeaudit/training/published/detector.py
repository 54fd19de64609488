"""A fitted method, and its file: a zip of arrays, JSON and the classifier. Nothing is pickled."""

import io
import json
import zipfile
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from codeaudit.core.errors import CodeauditError
from codeaudit.detection.features.extract import FEATURES_VERSION
from codeaudit.detection.header import open_model
from codeaudit.detection.lexicon import Reals
from codeaudit.plumbing.files import replacing
from codeaudit.training.published.classifiers import fit_classifier, predict
from codeaudit.training.published.columns import Columns, Dictionary, Scaler
from codeaudit.training.published.groups import Groups
from codeaudit.training.published.recipe import METHODS, RECIPE_NAME, Recipe


@dataclass(frozen=True, slots=True)
class Detector:
    recipe: Recipe
    columns: Columns
    classifier: bytes

    @classmethod
    def fit(cls, groups: Groups, recipe: Recipe, seed: int, jobs: int) -> "Detector":
        # Files arrive class by class, and a term's number would give its class away.
        ranks = np.random.default_rng(seed).permutation(groups.files.max() + 1)
        groups = groups.take(np.argsort(ranks[groups.files], kind="stable"))
        columns = Columns.fit(groups, recipe)
        matrix = columns.of(groups)
        return cls(
            recipe,
            columns,
            fit_classifier(recipe.classifier, matrix, groups.is_positive, seed, jobs),
        )

    def predict(self, groups: Groups) -> Reals:
        return predict(self.recipe.classifier, self.classifier, self.columns.of(groups))

    def save(self, path: Path) -> None:
        names = (*METHODS[self.recipe.method].terms, "scaler")
        parts: list[Dictionary | Scaler] = [*self.columns.dictionaries, self.columns.scaler]
        header = {"features": FEATURES_VERSION, **asdict(self.recipe)}
        with replacing(path) as stream, zipfile.ZipFile(stream, "w") as archive:
            archive.writestr(zipfile.ZipInfo(RECIPE_NAME), json.dumps(header, indent=1))
            archive.writestr(zipfile.ZipInfo("classifier"), self.classifier)
            for name, part in zip(names, parts, strict=True):
                for field, array in asdict(part).items():
                    with archive.open(f"{name}/{field}.npy", "w") as member:
                        np.save(member, array, allow_pickle=False)

    @classmethod
    def load(cls, path: Path) -> "Detector":
        def read(name: str, part: Any) -> Any:
            members = (archive.read(f"{name}/{field.name}.npy") for field in fields(part))
            return part(*(np.load(io.BytesIO(member), allow_pickle=False) for member in members))

        with open_model(path) as archive:
            header = dict(json.loads(archive.read(RECIPE_NAME)))
            if header.pop("features") != FEATURES_VERSION:
                raise CodeauditError(f"{path} was trained on the features of another release")
            recipe = Recipe(**header)
            dictionaries = [read(terms, Dictionary) for terms in METHODS[recipe.method].terms]
            columns = Columns(dictionaries, read("scaler", Scaler))
            return cls(recipe, columns, archive.read("classifier"))
