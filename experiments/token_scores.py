"""Curvature token by token, cached by text: one run serves every gamma and every smaller N."""

from collections.abc import Callable
from typing import Any

import numpy as np
from msgspec.structs import replace

from codeaudit.core.findings import Passage
from codeaudit.detection.curvature.language_model import load_language_model, tail_length
from codeaudit.detection.curvature.measure import (
    discrepancy,
    measure,
    perturbation_gap,
    tail_log_probs,
    token_terms,
    variants,
)
from codeaudit.detection.curvature.settings import CurvatureSettings
from codeaudit.plumbing.cache import Cache, cache_key

FAST = CurvatureSettings.of("fast")
PERTURB = CurvatureSettings.of("perturb")
GAMMAS = (0.0, 0.5, 0.9, 0.99)


def remembered(compute: Callable[[], Any], *identity: object) -> Any:
    key = cache_key("experiment", repr(identity))
    return Cache().map(lambda _: [compute()], [key], lambda key: key)[0]


def measured(passage: Passage, settings: CurvatureSettings) -> float:
    """Where no gamma is swept, `perturb` need not score the tokens that it leaves out."""
    if settings.mode == "fast":
        return curvature(passage, settings)
    return float(remembered(lambda: measure(passage, settings), "value", settings.method, passage))


def curvature(passage: Passage, settings: CurvatureSettings, refills: int | None = None) -> float:
    """What `measure` gives, from only the first few `refills` if that is set."""

    def compute() -> Any:
        surrogate = load_language_model(settings.surrogate, settings.device)
        if settings.mode == "fast":
            return token_terms(surrogate, passage, 0).tolist()
        return tail_log_probs(surrogate, variants(passage, settings), 0)

    def tail(values: list[Any]) -> list[Any]:
        return values[-tail_length(len(values), settings.gamma) :]

    scores = remembered(compute, replace(settings, gamma=0.0).method, passage)
    if settings.mode == "fast":
        return discrepancy(np.array(tail(scores)))
    return perturbation_gap([tail(its) for its in scores[: 1 + (refills or len(scores))]])
