"""Let the wording of a change's messages support what its code shows."""

import math
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from codeaudit.config.setup import Setup
from codeaudit.core.changes import Change
from codeaudit.detection.detector import Assessment, Detector, logit, probability
from codeaudit.provenance.statement import Statement


class Support(Struct, frozen=True):
    """What the commit messages of a change, or its description, add to its code."""

    score: float | None = None
    logit: float = 0.0
    source: str = ""


class Supported(Struct, frozen=True):
    assessment: Assessment
    detector: Detector
    """Where the messages tipped the verdict, its bar is lowered by their support."""
    support: Support
    tipped: bool = False


def add_support(
    setup: Setup, change: Change, assessment: Assessment, statements: Sequence[Statement]
) -> Supported:
    """Judge a change again if its messages lift it over the bar. A flagged one stays as it is."""
    detector = setup.detector
    if not setup.settings.message_support or not assessment.groups:
        return Supported(assessment, detector, Support())
    support = message_support(detector, statements, setup.request.description)
    bar = detector.thresholds.change - support.logit
    falls_short = assessment.score is None or logit(assessment.score) + detector.offset <= bar
    if assessment.flagged or falls_short:
        return Supported(assessment, detector, support)
    detector = replace(detector, thresholds=replace(detector.thresholds, change=bar))
    (tipped,) = detector.assess([change])
    return Supported(replace(tipped, score=assessment.score), detector, support, tipped.flagged)


def message_support(
    detector: Detector, statements: Sequence[Statement], description: str
) -> Support:
    """The commits count by their mean, so that more messages are not more chances of an alarm."""
    import numpy as np

    from codeaudit.detection.model import load_model

    if not (model := load_model(detector.model).message):
        return Support()
    # The message of a declared commit says nothing about the commits beside it.
    undeclared = [statement for statement in statements if not statement.all_declarations]
    messages = [statement.message for statement in undeclared or statements]
    sources = {
        "the commit messages" if len(messages) > 1 else "the commit message": messages,
        "the description": [description],
    }
    found = []
    for source, texts in sources.items():
        logits = list(map(model.logit, texts))
        if scores := [probability(value) for value in logits if value is not None]:
            added = float(model.support(np.array(logits, float)).mean())
            found.append(Support(math.fsum(scores) / len(scores), added, source))
    return max(found, key=lambda support: (support.logit, support.score), default=Support())
