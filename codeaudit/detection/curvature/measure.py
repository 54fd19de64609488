"""One passage's curvature, in either mode."""

from codeaudit.core.findings import Passage
from codeaudit.detection.curvature.fast import discrepancy, token_terms
from codeaudit.detection.curvature.infilling import load_infiller
from codeaudit.detection.curvature.language_model import load_language_model
from codeaudit.detection.curvature.perturb import perturbation_gap, tail_log_probs
from codeaudit.detection.curvature.settings import CurvatureSettings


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
