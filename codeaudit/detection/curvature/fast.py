"""Curvature in closed form: the sampling discrepancy of Fast-DetectGPT."""

import math

import numpy as np
import torch
from numpy.typing import NDArray

from codeaudit.core.findings import Passage
from codeaudit.detection.curvature.language_model import LanguageModel, chosen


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
