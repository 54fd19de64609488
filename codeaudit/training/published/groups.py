"""The groups of labelled files, before any dictionary or scaler has seen them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.sparse import csr_matrix, vstack

from codeaudit.core.errors import CodeauditError
from codeaudit.detection.features.batch import make_batch
from codeaudit.detection.features.extract import batches
from codeaudit.detection.features.layout import Floats
from codeaudit.languages.parsing import Ints
from codeaudit.plumbing.progress import Progress, silent
from codeaudit.training.dataset import Mask
from codeaudit.training.published.examples import Example
from codeaudit.training.published.layout import layout_features
from codeaudit.training.published.recipe import METHODS, Recipe
from codeaudit.training.published.terms import term_matrix
from codeaudit.training.published.windows import group_file


@dataclass(frozen=True, slots=True)
class Groups:
    """Everything goes by group."""

    files: Ints
    owners: Ints
    is_positive: Mask
    layout: Floats
    terms: list[csr_matrix]

    def __len__(self) -> int:
        return len(self.files)

    def take(self, chosen: Ints) -> "Groups":
        return Groups(
            self.files[chosen],
            self.owners[chosen],
            self.is_positive[chosen],
            self.layout[chosen],
            [matrix[chosen] for matrix in self.terms],
        )


def extract(examples: Sequence[Example], recipe: Recipe, progress: Progress = silent) -> Groups:
    kinds, encode = METHODS[recipe.method].terms, partial(_cls_means, recipe.encoder)
    counts: list[int] = []
    layouts, terms = [], []
    chunks = list(batches(example.file for example in examples))
    for chunk in progress(chunks, len(chunks), "Extracting groups"):
        grouped = [group_file(file, recipe.group_lines) for file in chunk]
        counts += [len(its[1]) if its else 0 for its in grouped]
        if any(grouped):
            batch = make_batch([its for its in grouped if its])
            layouts.append(layout_features(batch))
            terms.append([term_matrix(batch, kind, encode) for kind in kinds])
    files = np.repeat(np.arange(len(examples)), counts)
    is_positive = np.array([example.is_positive for example in examples], bool)[files]
    if is_positive.all() or not is_positive.any():
        raise CodeauditError("the data must hold code of both classes")
    owners = np.unique([example.owner for example in examples], return_inverse=True)[1]
    matrices = [vstack(parts, "csr") for parts in zip(*terms, strict=True)]
    return Groups(files, owners[files], is_positive, np.concatenate(layouts), matrices)


def _cls_means(encoder: str, texts: list[str]) -> list[float]:
    """Only the methods that encode pay for importing torch."""
    from codeaudit.training.published.encoder import cls_means

    return cls_means(encoder, texts)
