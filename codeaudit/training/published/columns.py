"""From terms to the columns that a classifier sees: dictionaries, bins and Winsorized scaling."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy.sparse import csr_matrix, hstack

from codeaudit.detection.features.layout import Floats
from codeaudit.languages.parsing import Ints
from codeaudit.training.published.groups import Groups
from codeaudit.training.published.recipe import METHODS, Recipe

Matrix: TypeAlias = Floats | csr_matrix

_TAIL = 0.05
# Most nested bigrams occur once, and a column for each would only slow the trees down.
_MIN_GROUPS = 3
_DENSE_COLUMNS = 1_000


@dataclass(frozen=True, slots=True)
class Dictionary:
    keys: Ints
    """Ascending."""
    columns: Ints

    @classmethod
    def fit(cls, terms: csr_matrix, bin_width: int) -> "Dictionary":
        """Numbers each term at first sight; a bin is a run of `bin_width` numbers."""
        keys, first_seen = np.unique(terms.indices, return_index=True)
        return cls(keys, np.argsort(np.argsort(first_seen)) // bin_width)

    def count(self, terms: csr_matrix) -> csr_matrix:
        """Each group's sum in each column. Terms that the dictionary lacks are dropped."""
        found = np.searchsorted(self.keys, terms.indices)
        known = np.append(self.keys, -1)[found] == terms.indices
        rows = np.repeat(np.arange(terms.shape[0]), np.diff(terms.indptr))
        shape = (terms.shape[0], self.columns.max(initial=-1) + 1)
        return csr_matrix((terms.data[known], (rows[known], self.columns[found[known]])), shape)


@dataclass(frozen=True, slots=True)
class Scaler:
    """Maps a column's 5th percentile to 0 and its 95th to 1, and clips the rest."""

    common: Ints
    lows: Floats
    highs: Floats
    rare: Ints
    """Columns whose percentiles are both 0, so that any other value is extreme."""

    @classmethod
    def fit(cls, raw: csr_matrix) -> "Scaler":
        used = raw.getnnz(axis=0)
        is_common = used >= _TAIL * raw.shape[0]
        common, rare = np.flatnonzero(is_common), np.flatnonzero(~is_common & (used >= _MIN_GROUPS))
        lows, highs = np.quantile(raw[:, common].toarray(), [_TAIL, 1 - _TAIL], axis=0)
        return cls(common, lows, highs, rare)

    def scale(self, raw: csr_matrix) -> Matrix:
        spans = np.maximum(self.highs - self.lows, 1e-30)
        common = ((raw[:, self.common].toarray() - self.lows) / spans).clip(0, 1)
        scaled = hstack([csr_matrix(common), raw[:, self.rare] != 0], "csr", np.float32)
        return scaled.toarray() if scaled.shape[1] <= _DENSE_COLUMNS else scaled


@dataclass(frozen=True, slots=True)
class Columns:
    dictionaries: list[Dictionary]
    scaler: Scaler

    @classmethod
    def fit(cls, groups: Groups, recipe: Recipe) -> "Columns":
        """The bins depend on the order of the groups, which must not follow their labels."""
        width = recipe.bin_width if METHODS[recipe.method].discretized else 1
        dictionaries = [Dictionary.fit(terms, width) for terms in groups.terms]
        return cls(dictionaries, Scaler.fit(_raw(dictionaries, groups)))

    def of(self, groups: Groups) -> Matrix:
        return self.scaler.scale(_raw(self.dictionaries, groups))


def _raw(dictionaries: list[Dictionary], groups: Groups) -> csr_matrix:
    counts = (its.count(terms) for its, terms in zip(dictionaries, groups.terms, strict=True))
    return hstack([csr_matrix(groups.layout), *counts], "csr")
