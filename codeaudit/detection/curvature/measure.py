"""One passage's curvature: in closed form as in Fast-DetectGPT, or by DetectGPT4Code's refills."""

import math
from collections.abc import Sequence
from statistics import fmean

import numpy as np
import torch
from numpy.typing import NDArray

from codeaudit.core.findings import Passage
from codeaudit.detection.curvature.branches import (
    Branches,
    require_separate_branches,
    shared_length,
)
from codeaudit.detection.curvature.infilling import load_infiller
from codeaudit.detection.curvature.language_model import LanguageModel, chosen, load_language_model
from codeaudit.detection.curvature.settings import CurvatureSettings

_SCORED_AT_ONCE = 4


def measure(passage: Passage, settings: CurvatureSettings) -> float:
    """Higher is more like a model's writing."""
    surrogate = load_language_model(settings.surrogate, settings.device)
    if settings.mode == "fast":
        return discrepancy(token_terms(surrogate, passage, settings.gamma))
    return perturbation_gap(tail_log_probs(surrogate, variants(passage, settings), settings.gamma))


def variants(passage: Passage, settings: CurvatureSettings) -> list[Passage]:
    """The part of the passage that is measured, and then its refills."""
    original = load_language_model(settings.surrogate, settings.device).shorten(passage)
    infiller = load_infiller(load_language_model(settings.infiller, settings.device))
    count = settings.perturbations
    return [original, *infiller.refills(original, settings.masked_lines, count, settings.seed)]


def token_terms(surrogate: LanguageModel, passage: Passage, gamma: float) -> NDArray[np.float32]:
    """For each scored token: its log-probability less the expected one, and the variance."""
    tokens, tail = surrogate.tokens_and_tail(surrogate.shorten(passage), gamma)
    log_probs = surrogate.log_probs(tokens[:-1], tail, use_cache=False)
    weighted = log_probs.exp().mul_(log_probs)
    expected = weighted.sum(-1)
    variance = weighted.mul_(log_probs).sum(-1) - expected**2
    return torch.stack([chosen(log_probs, tokens[-tail:]) - expected, variance], 1).cpu().numpy()


def discrepancy(terms: NDArray[np.float32]) -> float:
    """By how many standard deviations the text is likelier than the model's own samples."""
    excess, variance = terms.sum(axis=0).tolist()
    return float(excess / math.sqrt(max(variance, 1e-9)))


def tail_log_probs(
    surrogate: LanguageModel, passages: Sequence[Passage], gamma: float
) -> list[list[float]]:
    """The log-probability of each scored token. What others share with the first is run once."""
    require_separate_branches(surrogate)
    texts = [surrogate.tokens_and_tail(passage, gamma) for passage in passages]
    trunk = texts[0][0]
    first = min(len(tokens) - tail for tokens, tail in texts)
    branches = Branches(surrogate, trunk[:-1], len(trunk) - first)
    known = chosen(branches.trunk_log_probs, trunk[first:]).tolist()
    tails = [
        [known[at - first] for at in range(len(tokens) - tail, shared_length(trunk, tokens))]
        for tokens, tail in texts
    ]
    unfinished = [at for at, (_, tail) in enumerate(texts) if len(tails[at]) < tail]
    for start in range(0, len(unfinished), _SCORED_AT_ONCE):
        batch = unfinished[start : start + _SCORED_AT_ONCE]
        missing = [texts[at][1] - len(tails[at]) for at in batch]
        distributions = branches.fork([texts[at][0][:-1] for at in batch], missing)
        for at, log_probs in zip(batch, distributions, strict=True):
            tails[at] += chosen(log_probs, texts[at][0][-len(log_probs) :]).tolist()
    return tails


def perturbation_gap(tails: Sequence[Sequence[float]]) -> float:
    """The original comes first. Refills differ in length, so each counts by its mean a token."""
    original, *refills = map(fmean, tails)
    return original - fmean(refills)
