"""Figures with their uncertainty, printed as Markdown."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import roc_auc_score

from codeaudit.detection.lexicon import Reals
from codeaudit.training.dataset import Mask
from codeaudit.training.figures import markdown_table
from codeaudit.training.published.runs import recall_at

Figure = Callable[[Mask, Reals], float]

SEPARATION = ("AI / human", "AUROC", "Recall at 10%")
_RESAMPLES = 500


def show(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(markdown_table(header, ([str(cell) for cell in row] for row in rows)), flush=True)


def with_interval(
    figure: Figure, is_ai: Mask, scores: Reals, owners: ArrayLike | None = None, digits: int = 2
) -> str:
    """The 95% bootstrap interval, drawing whole owners where they are given."""
    units = np.unique(np.arange(len(is_ai)) if owners is None else owners, return_inverse=True)[1]
    draw, count, values = np.random.default_rng(0), units.max() + 1, []
    for _ in range(_RESAMPLES):
        times = np.bincount(draw.integers(count, size=count), minlength=count)
        drawn = np.repeat(np.arange(len(units)), times[units])
        if 0 < is_ai[drawn].sum() < len(drawn):
            values.append(figure(is_ai[drawn], scores[drawn]))
    low, high = np.quantile(values, [0.025, 0.975])
    return f"{figure(is_ai, scores):z.{digits}f} ({low:z.{digits}f} to {high:z.{digits}f})"


def separation(is_ai: ArrayLike, scores: ArrayLike, owners: ArrayLike | None = None) -> list[str]:
    """The cells under `SEPARATION`."""
    labels, values = np.asarray(is_ai, bool), np.asarray(scores, float)
    figures = (roc_auc_score, partial(recall_at, 0.1))
    return [
        f"{labels.sum():,} / {(~labels).sum():,}",
        *(with_interval(figure, labels, values, owners) for figure in figures),
    ]
