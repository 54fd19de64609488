"""Judge each line of a tree with the other lines of its origin, as a scan of that commit would.

Lines without an origin are judged group by group.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import compress

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from codeaudit.audit.attribution import Attribution, Part
from codeaudit.audit.records import Record
from codeaudit.config.setup import Setup
from codeaudit.core.changes import Range
from codeaudit.core.findings import Group, Rarity, Status
from codeaudit.detection.detector import Detector, probability
from codeaudit.detection.flags import flag_changes, flag_tree
from codeaudit.detection.lexicon import Reals
from codeaudit.detection.model import load_model
from codeaudit.detection.pooling import Scores
from codeaudit.engine.messages import message_support
from codeaudit.plumbing.sequences import chunks
from codeaudit.provenance.statement import Statements

# The logits of lines without history are copied for this many files at a time.
_FILES_AT_ONCE = 1_000


class _Piece(Struct, frozen=True):
    """The groups of one part of a file, or of the lines in no part."""

    record: Record
    part: Part | None
    cuts: list[tuple[tuple[Range, ...], int]]
    logits: Reals
    numbers: range
    """The groups of the whole tree are numbered."""


Pool = Sequence[_Piece]
"""These groups are judged as one change."""


class _Flag(Struct, frozen=True):
    rarity: Rarity | None = None
    tipped_by: str | None = None


def infer(
    records: Sequence[Record], attribution: Attribution, setup: Setup
) -> dict[str, list[Group]]:
    """Return the groups of each scored file in the order of its lines, without evidence."""
    pieces = list(_pieces(records, attribution))
    pools: dict[tuple[str, bool], list[_Piece]] = {}
    for piece in pieces:
        if (part := piece.part) and part.is_judged:
            # Declared lines are kept apart, so that they cast no suspicion on the rest of a commit.
            pools.setdefault((part.origin.commit, bool(part.origin.agent)), []).append(piece)
    flags = dict(_flag_alone([piece for piece in pieces if not piece.part], setup.detector))
    flags.update(_flag_together(pools, attribution.statements, setup))
    found: dict[str, list[Group]] = {}
    for piece in pieces:
        found.setdefault(piece.record.path, []).extend(_groups(piece, flags))
    return {path: sorted(own, key=lambda group: group.ranges[0]) for path, own in found.items()}


def _pieces(records: Sequence[Record], attribution: Attribution) -> Iterator[_Piece]:
    number = 0
    for record in (record for record in records if record.logits):
        logits = np.frombuffer(record.logits).reshape(sum(map(len, record.parts)), -1)
        parts = [*attribution.parts.get(record.path, ()), None]
        for part, cuts in zip(parts, record.parts, strict=True):
            if cuts:
                own, logits = logits[: len(cuts)], logits[len(cuts) :]
                yield _Piece(record, part, cuts, own, range(number, number := number + len(cuts)))


def _scores(pools: Sequence[Pool]) -> Scores:
    pieces = [piece for pool in pools for piece in pool]
    return Scores(
        np.concatenate([piece.logits for piece in pieces]),
        np.array([lines for piece in pieces for _, lines in piece.cuts], float),
        np.repeat(np.arange(len(pieces)), [len(piece.cuts) for piece in pieces]),
        np.cumsum([0, *(sum(len(piece.cuts) for piece in pool) for pool in pools[:-1])]),
    )


def _groups(piece: _Piece, flags: Mapping[int, _Flag]) -> Iterator[Group]:
    path, language = piece.record.path, str(piece.record.language)
    origin, logits = piece.part.origin if piece.part else None, piece.logits[:, 0].tolist()
    for (ranges, lines), logit, number in zip(piece.cuts, logits, piece.numbers, strict=True):
        flag = flags.get(number)
        status = Status.UNDECLARED if flag else Status.CLEAR
        status = Status.DECLARED if origin and origin.agent else status
        group = Group(
            path, language, ranges, lines, probability(logit), bool(flag), status, origin=origin
        )
        yield replace(group, rarity=flag.rarity, tipped_by=flag.tipped_by) if flag else group


def _flagged(pool: Pool, marks: NDArray[np.bool_], flag: _Flag) -> Iterator[tuple[int, _Flag]]:
    numbers = (number for piece in pool for number in piece.numbers)
    return ((number, flag) for number in compress(numbers, marks.tolist()))


def _flag_alone(pieces: Pool, detector: Detector) -> Iterator[tuple[int, _Flag]]:
    for some in chunks(pieces, _FILES_AT_ONCE):
        pooling, bar = load_model(detector.model).pooling, detector.thresholds.tree
        yield from _flagged(some, flag_tree(_scores([some]), pooling, bar), _Flag())


def _flag_together(
    pools: Mapping[tuple[str, bool], Pool], statements: Statements, setup: Setup
) -> Iterator[tuple[int, _Flag]]:
    if not pools:
        return
    detector, scores = setup.detector, _scores(list(pools.values()))
    model, thresholds = load_model(detector.model), detector.thresholds
    reach = model.message.cap if model.message and setup.settings.message_support else 0
    logits, every_mark = flag_changes(scores, model.pooling, thresholds)
    by_pool = np.split(every_mark, scores.starts[1:])
    for ((commit, _), pool), logit, marks in zip(pools.items(), logits, by_pool, strict=True):
        judge, tipped_by = detector, None
        if logit <= thresholds.change < logit + reach:
            support = message_support(detector, [statements[commit]], "")
            lowered = replace(thresholds, change=thresholds.change - support.logit)
            judge, tipped_by = replace(detector, thresholds=lowered), support.source
        if logit > judge.thresholds.change:
            if tipped_by:
                marks = flag_changes(_scores([pool]), model.pooling, judge.thresholds)[1]
            rarity = judge.rarity(probability(logit - judge.offset))
            yield from _flagged(pool, marks, _Flag(rarity, tipped_by))
