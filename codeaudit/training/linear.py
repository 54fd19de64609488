"""Fit the lexicons: log-odds, and logistic regressions over all families and over each.

There is one lexicon without each fold, and a last one from all owners. They are the columns of
every array here, so that one pass over the features serves them all.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from scipy.special import expit

from codeaudit.detection.features.hashing import Family
from codeaudit.detection.features.layout import Floats
from codeaudit.detection.lexicon import FAMILIES, ROOT_STEP, SCALES, UNUSED, Lexicon
from codeaudit.languages.parsing import Ints
from codeaudit.plumbing.progress import Progress
from codeaudit.training.dataset import Dataset
from codeaudit.training.weights import drawn_groups, group_weights

INTERCEPT = -1.5
"""Code without any telling feature counts as human. The trees add this to the joint logit."""

_PRIOR = 2e-5
_LENGTH_FLOOR = 10.0
_LENGTH_POWER = 0.3
_PENALTY = 5e-6
# The wording of comments carries over from one project to the next better than code does.
_COMMENT_BOOST = 1.7
_COMMENT_FAMILIES = tuple(family for family in Family if family.name.startswith("COMMENT"))
# A feature that this many owners use may take half the weight of one that all use.
_FEW_OWNERS = 20
# A person wrote some of the code in an AI's commits. Allowing for about this share of it keeps the
# regressions from straining to tell such code from other people's.
_HUMAN_SHARE = 0.12
_ITERATIONS = 30
_LONGEST_STEP = 1.5
_GROUPS_AT_ONCE = 10_000


class _Block(Struct, frozen=True):
    """One family's features. A feature's value in a group is its scale times the group's unit."""

    present: csr_matrix
    odds: NDArray[np.uint8]
    scales: Floats
    units: Floats
    curvatures: Floats
    """Roughly how sharply the loss bends along each feature."""

    def logits(self, fitted: Floats) -> Floats:
        return np.asarray(self.present @ (fitted * self.scales) * self.units)

    def slopes(self, errors: Floats) -> Floats:
        return np.asarray(self.present.T @ (errors * self.units) * self.scales)


def fit_lexicons(data: Dataset, seed: int, jobs: int, progress: Progress) -> list[Lexicon]:
    """Nothing of a held-out fold is used, not even to decide which features are common."""
    groups, held_out = drawn_groups(data, seed), range(data.fold_count + 1)
    by_fold = [group_weights(data, groups, fold) for fold in held_out]
    weights = np.stack(by_fold, axis=1).astype(np.float32)
    is_ai = data.is_ai[data.samples[groups], None]
    owners = data.key_owners.sum(axis=0)[:, None] - np.pad(data.key_owners.T, ((0, 0), (0, 1)))
    owners[owners < data.min_owners] = 0
    blocks = [
        _block(data.present[family][groups], family, is_ai, weights, owners[data.span(family)])
        for family in Family
    ]

    def regress(families: Sequence[Family]) -> Floats:
        """A weight for every feature, 0 outside these families."""
        fitted = np.zeros((len(data.keys), len(held_out)), np.float32)
        found = _fit_logistic([blocks[family] for family in families], is_ai, weights)
        for family, its in zip(families, found, strict=True):
            fitted[data.span(family)] = its * blocks[family].scales
        return fitted

    code = [family for family in Family if family not in _COMMENT_FAMILIES]
    choices = [list(Family), code, *([family] for family in Family)]
    with ThreadPoolExecutor(jobs) as threads:
        joint, bare, *each = progress(threads.map(regress, choices), len(choices), "Regressions")
    fitted, odds = np.stack([joint, bare, sum(each)]), np.concatenate([it.odds for it in blocks])
    return [_lexicon(data, odds[:, fold], fitted[:, :, fold]) for fold in held_out]


def _block(
    present: csr_matrix, family: Family, is_ai: NDArray[np.bool_], weights: Floats, owners: Ints
) -> _Block:
    present = present.astype(np.float32)
    ai, human = (present.T @ (weights * side) for side in (is_ai, ~is_ai))
    log_odds = np.log((ai + _PRIOR) / (human + _PRIOR))
    roots = np.clip(np.ceil(np.sqrt(np.abs(log_odds)) / ROOT_STEP), 1, UNUSED - 1)
    odds = (UNUSED + np.copysign(roots, log_odds) * (owners > 0)).astype(np.uint8)
    scales = SCALES.astype(np.float32)[odds]
    units = (present @ scales**2 + _LENGTH_FLOOR) ** -_LENGTH_POWER
    scales *= np.sqrt(owners / (owners + _FEW_OWNERS))
    scales *= _COMMENT_BOOST if family in _COMMENT_FAMILIES else 1
    return _Block(present, odds, scales, units, (ai + human) * scales**2 * np.mean(units**2) / 10)


def _fit_logistic(blocks: list[_Block], is_ai: NDArray[np.bool_], weights: Floats) -> list[Floats]:
    edges = np.cumsum([len(block.scales) for block in blocks])[:-1]

    def logits(fitted: Floats) -> Floats:
        parts = zip(blocks, np.split(fitted, edges), strict=True)
        return np.asarray(sum(block.logits(part) for block, part in parts))

    def slopes(errors: Floats) -> Floats:
        return np.concatenate([block.slopes(errors) for block in blocks])

    damping = np.concatenate([_PENALTY + block.curvatures for block in blocks]) ** -0.5
    steps = _ITERATIONS if len(blocks) > 1 else _ITERATIONS // 2
    return np.split(descend(logits, slopes, damping, is_ai, weights, steps), edges)


def descend(
    to_logits: Callable[[Floats], Floats],
    to_slopes: Callable[[Floats], Floats],
    damping: Floats,
    is_ai: NDArray[np.bool_],
    weights: Floats,
    steps: int,
    human_share: float = _HUMAN_SHARE,
) -> Floats:
    """Conjugate gradients, for each column on its own. SciPy's solvers take only one at a time."""

    def dot(left: Floats, right: Floats) -> Floats:
        return np.asarray(np.einsum("ij,ij->j", left, right))

    def errors(chances: Floats) -> Floats:
        return np.asarray(chances - is_ai * chances / (chances + human_share * (1 - chances)))

    fitted, direction, last_slope = (np.zeros_like(damping) for _ in range(3))
    logits, last_size = np.full_like(weights, INTERCEPT), np.ones_like(weights[0])
    tiny = np.float32(1e-30)
    for _ in range(steps):
        slope = to_slopes(weights * errors(expit(logits))) + _PENALTY * fitted
        damped = slope * damping
        carry = np.maximum(dot(slope - last_slope, damped) / last_size, 0)
        direction = carry * direction - damped
        last_slope, last_size = slope, dot(slope, damped) + tiny
        # The logits are linear in the step's length, so finding it takes no pass over features.
        change, length = to_logits(direction), np.zeros(weights.shape[1], np.float32)
        pull, bend = _PENALTY * dot(fitted, direction), _PENALTY * dot(direction, direction) + tiny
        # Far from the minimum, a full step of Newton's method overshoots.
        limit = _LONGEST_STEP / np.sqrt(dot(weights * change, change) + tiny)
        for _ in range(3):
            chances = expit(logits + length * change)
            rise = dot(weights * change, errors(chances)) + pull + length * bend
            curvature = dot(weights * change**2, chances * (1 - chances)) + bend
            length -= np.clip(rise / curvature, -limit, limit)
        fitted += length * direction
        logits += length * change
    return fitted


def _lexicon(data: Dataset, odds: NDArray[np.uint8], fitted: Floats) -> Lexicon:
    step = float(np.abs(fitted).max()) / np.iinfo(np.int16).max
    joint, bare, alone = np.round(fitted / step).astype(np.int16)
    return Lexicon(
        data.keys, odds.copy(), joint, bare, alone, np.array(step), FAMILIES,
        length_floor=_LENGTH_FLOOR, length_power=_LENGTH_POWER,
    )  # fmt: skip


def lexicon_columns(data: Dataset, lexicon: Lexicon, groups: Ints) -> Floats:
    """What the trees see of these groups."""
    chunks = np.array_split(groups, len(groups) // _GROUPS_AT_ONCE + 1)
    columns = np.concatenate([lexicon.columns(data.matches(chunk)) for chunk in chunks])
    return np.column_stack([columns, data.layout[groups]])
