"""DetectGPT4Code: how much likelier the end of the code is than the end of its refills."""

from collections.abc import Sequence
from statistics import fmean

from codeaudit.core.findings import Passage
from codeaudit.detection.curvature.branches import (
    Branches,
    require_separate_branches,
    shared_length,
)
from codeaudit.detection.curvature.language_model import LanguageModel, chosen

_SCORED_AT_ONCE = 4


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
