"""Helpers for numpy's arrays, kept apart so that the rest of the plumbing needs no numpy."""

import numpy as np
from numpy.typing import NDArray


def starts_run(values: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Mark each value that differs from the one before. If they are sorted, that is one of each."""
    marks = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=marks[1:])
    return marks
