"""CatBoost's symmetric trees, evaluated with numpy so that scanning need not import CatBoost."""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from codeaudit.detection.features.layout import Floats

_ROWS_AT_ONCE = 1_024


class Trees(Struct, frozen=True):
    """Every node on a level of a tree asks the same question; the answers number the leaf."""

    columns: NDArray[np.int32]
    """Level by tree, like `borders`."""
    borders: Floats
    leaves: NDArray[np.float64]
    """Tree by leaf."""

    def __post_init__(self) -> None:
        depth, count = self.columns.shape
        if self.borders.shape != (depth, count) or self.leaves.shape != (count, 1 << depth):
            raise ValueError("its trees have the wrong shape")

    def predict(self, rows: Floats) -> NDArray[np.float64]:
        starts = range(0, len(rows), _ROWS_AT_ONCE)
        return np.concatenate([self._predict(rows[at : at + _ROWS_AT_ONCE]) for at in starts])

    def _predict(self, rows: Floats) -> NDArray[np.float64]:
        by_column = np.ascontiguousarray(rows.T)
        count, size = self.leaves.shape
        leaf = np.zeros((count, len(rows)), np.uint8)
        for level, (columns, borders) in enumerate(zip(self.columns, self.borders, strict=True)):
            leaf += (by_column[columns] > borders[:, None]).view(np.uint8) * np.uint8(1 << level)
        # Each row is summed on its own, so its score does not depend on the rest of the batch.
        values = self.leaves.ravel()[np.add(leaf.T, np.arange(count) * size, order="C")]
        total: NDArray[np.float64] = values.sum(axis=1)
        return total
