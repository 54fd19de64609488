"""Fit the lexicon: log-odds, and logistic regressions over all families and over each."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.sparse import csr_matrix, vstack
from scipy.special import expit

from codeaudit.detection.features.hashing import FAMILY_SHIFT, Family
from codeaudit.detection.features.layout import Floats
from codeaudit.detection.lexicon import FAMILIES, ROOT_STEP, SCALES, UNUSED, Lexicon, Reals, lengths
from codeaudit.languages.parsing import Ints
from codeaudit.training.dataset import Dataset, Mask
from codeaudit.training.weights import weighted_groups

_PRIOR = 2e-5
_LENGTH_FLOOR = 10.0
_COMMENT_FAMILIES = (Family.COMMENTS, Family.COMMENT_FORM)
_PENALTY = 1.5e-6
_ITERATIONS = 50
_GROUPS_AT_ONCE = 10_000


def fit_lexicon(data: Dataset, held_out: int | None, seed: int) -> Lexicon:
    """Nothing of the held-out fold is used, not even to decide which features are common."""
    groups, weights = weighted_groups(data, np.asarray(data.folds != held_out), seed)
    is_ai = data.is_ai[data.samples[groups]]
    chunks = np.array_split(np.arange(len(groups)), len(groups) // _GROUPS_AT_ONCE + 1)
    by_class = np.column_stack([weights * is_ai, weights * ~is_ai])
    shares = np.full((len(data.keys), 2), _PRIOR)
    for chunk in chunks:
        shares += data.present[groups[chunk]].T @ by_class[chunk]
    log_odds = np.log(shares[:, 0] / shares[:, 1])
    owners = data.key_owners[np.arange(data.fold_count) != held_out].sum(axis=0)
    roots = np.clip(np.ceil(np.sqrt(np.abs(log_odds)) / ROOT_STEP), 1, UNUSED - 1)
    odds = (UNUSED + np.copysign(roots, log_odds) * (owners >= data.min_owners)).astype(np.uint8)

    edges = np.searchsorted(data.keys >> FAMILY_SHIFT, np.arange(FAMILIES + 1))
    pieces = [_vectors(data, odds, groups[chunk], edges) for chunk in chunks]
    vectors = [vstack([piece.pop(0) for piece in pieces], "csr") for _ in Family]

    def regress(families: Sequence[Family]) -> Reals:
        """A weight for every feature, 0 outside these families."""
        fitted = np.zeros(len(data.keys))
        chosen = np.isin(data.keys >> FAMILY_SHIFT, families)
        fitted[chosen] = fit_logistic([vectors[family] for family in families], is_ai, weights)
        fitted *= SCALES[odds]
        return fitted

    joint = regress(list(Family))
    bare = regress([family for family in Family if family not in _COMMENT_FAMILIES])
    alone = np.sum([regress([family]) for family in Family], axis=0)
    step = np.abs([joint, bare, alone]).max() / np.iinfo(np.int16).max
    joint_steps, bare_steps, alone_steps = np.round([joint, bare, alone] / step).astype(np.int16)
    steps = (joint_steps, bare_steps, alone_steps, np.array(step))
    return Lexicon(data.keys, odds, *steps, FAMILIES, length_floor=_LENGTH_FLOOR)


def _vectors(data: Dataset, odds: NDArray[np.uint8], groups: Ints, edges: Ints) -> list[csr_matrix]:
    """One matrix a family: its weights then fit in the processor's cache."""
    matches, present = data.matches(groups), data.present[groups]
    its_odds = odds[matches.entries]
    values = (SCALES[its_odds] / lengths(its_odds, matches, _LENGTH_FLOOR)[matches.cells]).astype(
        np.float32
    )
    vectors = csr_matrix((values, present.indices, present.indptr), present.shape)
    vectors.eliminate_zeros()
    return [vectors[:, start:stop] for start, stop in pairwise(edges)]


def fit_logistic(blocks: list[csr_matrix], is_ai: Mask, weights: Reals) -> Reals:
    """No intercept: the classes weigh the same, and a logit is then the sum of its terms."""
    edges = np.cumsum([block.shape[1] for block in blocks])
    if not edges[-1]:
        return np.zeros(0)

    def loss(fitted: Reals) -> tuple[float, Reals]:
        parts = np.split(fitted.astype(np.float32), edges[:-1])
        logits = np.sum([block @ part for block, part in zip(blocks, parts, strict=True)], axis=0)
        errors = (weights * (expit(logits) - is_ai)).astype(np.float32)
        value = weights @ np.logaddexp(0, np.where(is_ai, -logits, logits))
        slope = np.concatenate([block.T @ errors for block in blocks])
        return value + _PENALTY / 2 * fitted @ fitted, slope + _PENALTY * fitted

    options = {
        "maxiter": _ITERATIONS if len(blocks) > 1 else _ITERATIONS // 2,
        "maxcor": 6,
        "gtol": 0,
    }
    found: Reals = minimize(
        loss, np.zeros(edges[-1]), jac=True, method="L-BFGS-B", options=options
    ).x
    return found


def lexicon_columns(data: Dataset, lexicon: Lexicon, groups: Ints) -> Floats:
    """What the trees see of these groups."""
    chunks = np.array_split(groups, len(groups) // _GROUPS_AT_ONCE + 1)
    columns = np.concatenate([lexicon.columns(data.matches(chunk)) for chunk in chunks])
    return np.column_stack([columns, data.layout[groups]])
