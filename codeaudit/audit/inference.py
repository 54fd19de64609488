"""Judge each line of a tree with the other lines of its origin, as a scan of that commit would.

Lines without an origin are judged group by group.
"""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from codeaudit.audit.attribution import Attribution
from codeaudit.audit.records import Record
from codeaudit.config.setup import Setup
from codeaudit.core.findings import Group, Origin, Status
from codeaudit.detection.detector import probability
from codeaudit.detection.flags import flag_changes, flag_tree
from codeaudit.detection.model import load_model
from codeaudit.detection.pooling import Scores
from codeaudit.detection.scorer import ScoredGroup
from codeaudit.engine.messages import message_support
from codeaudit.provenance.statement import Statements

Pool = list[list[ScoredGroup]]
"""These groups are judged as one change. They are listed file by file."""


def infer(
    records: Sequence[Record], attribution: Attribution, setup: Setup
) -> dict[str, list[Group]]:
    """Return the groups of each scored file in the order of its lines, without evidence."""
    pools: dict[tuple[str, bool], Pool] = {}
    unknown: Pool = []
    for record in records:
        if record.parts:
            unknown.append(record.parts[-1])
        for part, groups in zip(attribution.parts.get(record.path, ()), record.parts, strict=False):
            # Declared lines are kept apart, so that they cast no suspicion on the rest of a commit.
            if groups and not part.origin.before_ai and not part.is_routine:
                pools.setdefault((part.origin.commit, bool(part.origin.agent)), []).append(groups)
    flagged = {*_flag_alone(unknown, setup), *_flag_together(pools, attribution.statements, setup)}

    def group_of(record: Record, scored: ScoredGroup, origin: Origin | None) -> Group:
        (ranges, lines, logits), is_flagged = scored, id(scored) in flagged
        status = Status.UNDECLARED if is_flagged else Status.CLEAR
        status = Status.DECLARED if origin and origin.agent else status
        path, language, score = record.path, str(record.language), probability(logits[0])
        return Group(path, language, ranges, lines, score, is_flagged, status, origin=origin)

    found = {}
    for record in records:
        origins = [*(part.origin for part in attribution.parts.get(record.path, ())), None]
        parts = zip(origins, record.parts, strict=False)
        if own := [group_of(record, scored, origin) for origin, its in parts for scored in its]:
            found[record.path] = sorted(own, key=lambda group: group.ranges[0])
    return found


def _flag_alone(files: Pool, setup: Setup) -> Iterator[int]:
    if scores := Scores.of([files]):
        pooling = load_model(setup.detector.model).pooling
        yield from _identities([files], flag_tree(scores, pooling, setup.detector.thresholds.tree))


def _flag_together(
    pools: Mapping[tuple[str, bool], Pool], statements: Statements, setup: Setup
) -> Iterator[int]:
    changes, detector = list(pools.values()), setup.detector
    if not (scores := Scores.of(changes)):
        return
    model, thresholds = load_model(detector.model), detector.thresholds
    logits, flags = flag_changes(scores, model.pooling, thresholds)
    yield from _identities(changes, flags)
    if not model.message or not setup.settings.message_support:
        return
    within_reach = (logits <= thresholds.change) & (logits + model.message.cap > thresholds.change)
    for ((commit, _), pool), logit, is_near in zip(
        pools.items(), logits, within_reach, strict=True
    ):
        bar = thresholds.change
        bar -= message_support(detector, [statements[commit]], "").logit if is_near else 0
        if is_near and logit > bar and (scores := Scores.of([pool])):
            lowered = dataclasses.replace(thresholds, change=bar)
            yield from _identities([pool], flag_changes(scores, model.pooling, lowered)[1])


def _identities(pools: Sequence[Pool], flags: np.typing.NDArray[np.bool_]) -> Iterator[int]:
    groups = (group for pool in pools for groups in pool for group in groups)
    return (id(group) for group, flag in zip(groups, flags.tolist(), strict=True) if flag)
