"""Judge each line of a tree with the other lines of its origin, as a scan of that commit would.

Lines without an origin are judged group by group.
"""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict, replace

from codeaudit.audit.attribution import Attribution, Part
from codeaudit.audit.records import Record
from codeaudit.config.setup import Setup
from codeaudit.core.findings import Group, Origin, Rarity, Status
from codeaudit.detection.detector import Detector, probability
from codeaudit.detection.flags import flag_changes, flag_tree
from codeaudit.detection.lexicon import Reals
from codeaudit.detection.model import load_model
from codeaudit.detection.pooling import Scores
from codeaudit.engine.messages import message_support
from codeaudit.languages.parsing import Ints
from codeaudit.provenance.statement import Statements

Pool = list[range]
"""These groups are judged as one change. File by file, it has their rows in the `_Table`."""


class _Table(Struct, frozen=True):
    """Each group of the tree has a row."""

    logits: Reals
    lines: Reals

    def select(self, pools: Sequence[Pool]) -> tuple[Ints, Scores]:
        files = [rows for pool in pools for rows in pool]
        rows = np.fromiter((row for its in files for row in its), np.intp)
        numbers = np.repeat(np.arange(len(files)), list(map(len, files)))
        starts = np.cumsum([0, *(sum(map(len, pool)) for pool in pools[:-1])])
        return rows, Scores(self.logits[rows], self.lines[rows], numbers, starts)


class _Flag(Struct, frozen=True):
    rarity: Rarity | None = None
    tipped_by: str | None = None


def infer(
    records: Sequence[Record], attribution: Attribution, setup: Setup
) -> dict[str, list[Group]]:
    """Return the groups of each scored file in the order of its lines, without evidence."""
    if not (sizes := [lines for record in records for its in record.parts for _, lines in its]):
        return {}
    logits = np.frombuffer(b"".join(record.logits for record in records)).reshape(len(sizes), -1)
    table = _Table(logits, np.array(sizes, float))
    pools: dict[tuple[str, bool], Pool] = {}
    unknown: Pool = []
    for _, part, rows in _parts(records, attribution):
        if not part:
            unknown.append(rows)
        elif part.is_judged:
            # Declared lines are kept apart, so that they cast no suspicion on the rest of a commit.
            pools.setdefault((part.origin.commit, bool(part.origin.agent)), []).append(rows)
    flags = dict(_flag_alone(table, unknown, setup.detector))
    flags.update(_flag_together(table, pools, attribution.statements, setup))

    cuts = (cut for record in records for its in record.parts for cut in its)
    found: dict[str, list[Group]] = {}
    for record, part, rows in _parts(records, attribution):
        groups, origin = found.setdefault(record.path, []), part.origin if part else None
        for row in rows:
            score = probability(logits.item(row, 0))
            group = Group(record.path, str(record.language), *next(cuts), score)
            groups.append(_judged(group, origin, flags.get(row)))
    return {path: sorted(own, key=lambda group: group.ranges[0]) for path, own in found.items()}


def _parts(
    records: Sequence[Record], attribution: Attribution
) -> Iterator[tuple[Record, Part | None, range]]:
    """Yield each part that has groups with their rows. None stands for the lines in no part."""
    row = 0
    for record in records:
        parts = [*attribution.parts.get(record.path, ()), None]
        for part, groups in zip(parts, record.parts, strict=False):
            if groups:
                yield record, part, range(row, row := row + len(groups))


def _judged(group: Group, origin: Origin | None, flag: _Flag | None) -> Group:
    if flag:
        group = replace(group, flagged=True, status=Status.UNDECLARED, **asdict(flag))
    status = Status.DECLARED if origin and origin.agent else group.status
    return replace(group, status=status, origin=origin)


def _flag_alone(table: _Table, files: Pool, detector: Detector) -> Iterator[tuple[int, _Flag]]:
    if files:
        rows, scores = table.select([files])
        flags = flag_tree(scores, load_model(detector.model).pooling, detector.thresholds.tree)
        yield from dict.fromkeys(rows[flags].tolist(), _Flag()).items()


def _flag_together(
    table: _Table, pools: Mapping[tuple[str, bool], Pool], statements: Statements, setup: Setup
) -> Iterator[tuple[int, _Flag]]:
    if not pools:
        return
    detector = setup.detector
    model, thresholds = load_model(detector.model), detector.thresholds
    reach = model.message.cap if model.message and setup.settings.message_support else 0
    rows, scores = table.select(list(pools.values()))
    logits, flags = flag_changes(scores, model.pooling, thresholds)
    by_pool = zip(pools.items(), logits.tolist(), scores.starts, scores.counts, strict=True)
    for ((commit, _), pool), logit, start, count in by_pool:
        own, judge, tipped_by = flags[start : start + count], detector, None
        if logit <= thresholds.change < logit + reach:
            support = message_support(detector, [statements[commit]], "")
            lowered = dataclasses.replace(thresholds, change=thresholds.change - support.logit)
            judge, tipped_by = replace(detector, thresholds=lowered), support.source
            own = flag_changes(table.select([pool])[1], model.pooling, lowered)[1]
        if logit > judge.thresholds.change:
            flag = _Flag(judge.rarity(probability(logit - judge.offset)), tipped_by)
            yield from dict.fromkeys(rows[start : start + count][own].tolist(), flag).items()
