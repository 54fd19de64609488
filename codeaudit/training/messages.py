"""Fit the regression on commit messages, and choose how much a message may add."""

from collections.abc import Callable, Sequence

import numpy as np
from msgspec.structs import replace
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression

from codeaudit.detection.features.hashing import Hashes
from codeaudit.detection.lexicon import Reals
from codeaudit.detection.messages import LENGTH_FLOOR, MessageModel, message_keys
from codeaudit.languages.parsing import Ints
from codeaudit.training.dataset import Mask

_MAX_FEATURES = 120_000
# A feature counts only if owners of this many folds use it, people among them. That keeps out the
# jargon of one project, and any human language that only the AI commits happen to be written in.
_MIN_FOLDS, _MIN_HUMAN_FOLDS = 3, 1
_INVERSE_PENALTY = 3.0
_PRIOR = 2e-4
_SUPPORTED_SHARE = 0.04
# People let an AI word the message for code of their own. At most this share of those may alarm.
_SWAPPED_ALARMS = 0.04
_CAPS = np.arange(0, 4.01, 0.125)


def fit_message_model(
    messages: Sequence[str], is_ai: Mask, weights: Reals, folds: Ints
) -> tuple[MessageModel, Reals]:
    """The model, with a cap of 0, and each message's out-of-fold logit: NaN if it has no words."""
    keys, vectors = _vectors(messages)
    worded = np.diff(vectors.indptr) > 0
    logits = np.full(len(messages), np.nan)
    for fold in np.unique(folds):
        fitted = _regress(vectors, is_ai, weights * worded * (folds != fold), folds)
        held_out = worded & (folds == fold)
        logits[held_out] = vectors[held_out] @ fitted
    fitted = _regress(vectors, is_ai, weights * worded, folds)
    used, human = np.flatnonzero(fitted), logits[worded & ~is_ai]
    # A message made of unknown words has a logit of 0, and must be no support.
    floor = max(np.quantile(human, 1 - _SUPPORTED_SHARE) if len(human) else 0.0, 0.0)
    model = MessageModel(keys[used], fitted[used].astype(np.float16), np.array(floor), np.zeros(()))
    return model, logits


def with_cap(
    model: MessageModel,
    human_code: Reals,
    ai_messages: Reals,
    bar_with: Callable[[MessageModel], float],
) -> MessageModel:
    """Give the model the highest cap at which people's code under an AI's message seldom alarms.

    `human_code` and `ai_messages` are out-of-fold logits. `bar_with` gives the default threshold,
    which rises with what people's own messages add.
    """
    ranked, chosen = np.sort(human_code), replace(model, cap=np.zeros(()))
    for cap in _CAPS:
        capped = replace(model, cap=np.array(cap))
        quiet = np.searchsorted(ranked, bar_with(capped) - capped.support(ai_messages), "right")
        if 1 - quiet.mean() / len(ranked) <= _SWAPPED_ALARMS:
            chosen = capped
    return chosen


def _vectors(messages: Sequence[str]) -> tuple[Hashes, csr_matrix]:
    rows = [message_keys(message) for message in messages]
    counts = np.array([len(row) for row in rows])
    keys, columns = np.unique(np.concatenate(rows), return_inverse=True)
    values = np.repeat(1 / np.sqrt(counts + LENGTH_FLOOR), counts)
    return keys, csr_matrix((values, columns, np.cumsum([0, *counts])), (len(rows), len(keys)))


def _regress(vectors: csr_matrix, is_ai: Mask, weights: Reals, folds: Ints) -> Reals:
    """A weight for every feature, from the messages whose own weight is above 0."""
    chosen, fitted = weights > 0, np.zeros(vectors.shape[1])
    present = np.unique(folds[chosen])

    def folds_using(among: Mask) -> Ints:
        used = [vectors[among & (folds == fold)].getnnz(axis=0) > 0 for fold in present]
        return np.asarray(np.sum(used, axis=0))

    if len(np.unique(is_ai[chosen])) < 2:
        return fitted
    usable = folds_using(chosen) >= min(_MIN_FOLDS, len(present))
    usable &= folds_using(chosen & ~is_ai) >= _MIN_HUMAN_FOLDS
    counts = vectors[chosen].getnnz(axis=0) * usable
    columns = np.argsort(-counts, kind="stable")[: min(_MAX_FEATURES, usable.sum())]
    if len(columns):
        rows, labels = vectors[chosen][:, columns], is_ai[chosen]
        shares = weights[chosen] / np.bincount(labels, weights[chosen])[labels.astype(int)]
        # Scaling by the log-odds lets a telling feature take a large weight at a small penalty.
        ai, human = ((rows > 0).T @ (shares * side) + _PRIOR for side in (labels, ~labels))
        scales = np.sqrt(np.abs(np.log(ai / human)))
        regression = LogisticRegression(C=_INVERSE_PENALTY, fit_intercept=False, solver="liblinear")
        regression.fit(rows.multiply(scales).tocsr(), labels, shares * len(shares) / 2)
        fitted[columns] = regression.coef_[0] * scales
    return fitted
