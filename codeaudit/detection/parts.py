"""Score a file in parts that lie between each other, such as the lines of different commits.

Features are taken from groups that follow each other in a file. So the groups are dealt into
layers in which none overlaps another, and each layer sees only the nodes that it needs.
"""

from collections.abc import Iterator, Sequence
from heapq import heappush, heapreplace
from itertools import count

import numpy as np
from msgspec.structs import replace

from codeaudit.core.changes import FileChange, Range, to_lines, to_ranges
from codeaudit.detection.contributions import Contributions
from codeaudit.detection.features.batch import GroupedFile, make_batch
from codeaudit.detection.features.extract import batches
from codeaudit.detection.header import ModelFile
from codeaudit.detection.model import load_model
from codeaudit.detection.reasons import reasons
from codeaudit.detection.scorer import ScoredGroup
from codeaudit.languages.grammar import Role
from codeaudit.languages.groups import CodeGroup, cut_groups, cut_parts
from codeaudit.languages.parsing import ParsedFile, TooDeepError, parse
from codeaudit.plumbing.text import split_lines

Parts = Sequence[Sequence[Range]]
"""Lines that are in no part form one more, which comes last."""


def score_parts(
    model: ModelFile, files: Sequence[FileChange], parts: Sequence[Parts]
) -> Iterator[list[list[ScoredGroup]] | None]:
    """Yield the groups of each part of each whole file, or None if it is nested too deeply."""
    remaining = iter(parts)
    for batch in batches(files):
        cut = [_cut(file, next(remaining)) for file in batch]
        layers = [
            layer
            for parsed, groups in filter(None, cut)
            for layer in _layers(parsed, [group for part in groups for group in part])
        ]
        rows = load_model(model).logits(make_batch(layers)) if layers else []
        dealt = (id(group) for _, groups in layers for group in groups)
        logits = dict(zip(dealt, rows, strict=True))
        for own in cut:
            yield (
                [[(g.ranges, g.lines, logits[id(g)]) for g in part] for part in own[1]]
                if own
                else None
            )


def explain_parts(
    model: ModelFile, choices: Sequence[tuple[FileChange, Sequence[tuple[Range, ...]]]]
) -> Iterator[list[tuple[str, ...]]]:
    """Yield the reasons for the chosen groups of each file."""
    remaining = iter(choices)
    for batch in batches(file for file, _ in choices):
        chosen = [[CodeGroup(ranges, 0) for ranges in next(remaining)[1]] for _ in batch]
        layers = []
        for file, groups in zip(batch, chosen, strict=True):
            added = to_ranges(sorted(to_lines(span for group in groups for span in group.ranges)))
            layers += _layers(parse(replace(file, added=added)), groups)
        contributions = Contributions(load_model(model).lexicon, layers)
        places = dict(zip((id(g) for _, groups in layers for g in groups), count()))
        for file, groups in zip(batch, chosen, strict=True):
            text = split_lines(file.text)
            yield [reasons(contributions, places[id(group)], text) for group in groups]


def _cut(file: FileChange, parts: Parts) -> tuple[ParsedFile, list[list[CodeGroup]]] | None:
    try:
        parsed = parse(file)
    except TooDeepError:
        return None
    if not parts:
        return parsed, [cut_groups(parsed, file.added)]
    part_of = np.full(len(parsed.line_starts) - 1, len(parts))
    for number, ranges in enumerate(parts):
        for first, last in ranges:
            part_of[first - 1 : last] = number
    groups = cut_parts(parsed, part_of)
    return parsed, [groups.get(number, []) for number in range(len(parts) + 1)]


def _layers(file: ParsedFile, groups: list[CodeGroup]) -> list[GroupedFile]:
    layers: list[list[CodeGroup]] = []
    ends: list[tuple[int, int]] = []
    for group in sorted(groups, key=lambda group: group.ranges[0]):
        if ends and ends[0][0] < group.ranges[0][0]:
            layers[number := ends[0][1]].append(group)
            heapreplace(ends, (group.ranges[-1][1], number))
        else:
            heappush(ends, (group.ranges[-1][1], len(layers)))
            layers.append([group])
    if len(layers) < 3:
        return [(file, layer) for layer in layers]
    narrowing = _Narrowing(file)
    return [(narrowing.to(layer), layer) for layer in layers]


class _Narrowing:
    def __init__(self, file: ParsedFile) -> None:
        self._file = file
        order = np.argsort(file.parents[1:], kind="stable") + 1
        follows = file.parents[order[1:]] == file.parents[order[:-1]]
        self._elders = np.zeros(len(file.parents), np.intp)
        self._elders[order[1:]] = order[:-1] * follows
        is_prose = (file.roles == Role.STRING) | (file.roles == Role.COMMENT)
        self._prose = np.flatnonzero(is_prose & (file.last_rows > file.first_rows))

    def to(self, groups: list[CodeGroup]) -> ParsedFile:
        """Keep the nodes that start in these groups, their relatives, and the prose around them."""
        file, prose = self._file, self._prose
        rows = np.array([span for group in groups for span in group.ranges]) - (1, 0)
        starts, stops = file.first_rows.searchsorted(rows.T)
        sizes = stops - starts
        own = np.repeat(stops - sizes.cumsum(), sizes) + np.arange(sizes.sum())
        later = np.minimum(rows[:, 1].searchsorted(file.first_rows[prose], "right"), len(rows) - 1)
        around = prose[rows[later, 0] <= file.last_rows[prose]]
        # The node after another is its first child, if it has any.
        following, parents = np.minimum(stops, len(file.parents) - 1), file.parents[own]
        relatives = (own, parents, file.parents[parents], self._elders[own], following, around, [0])
        is_kept = np.zeros(len(file.parents), bool)
        is_kept[np.concatenate(relatives)] = True
        kept = is_kept.nonzero()[0]
        places = np.minimum(kept.searchsorted(file.parents[kept]), len(kept) - 1)
        return ParsedFile(
            file.language, file.grammar, file.source, file.line_starts,
            file.kinds[kept], file.roles[kept], file.starts[kept], file.ends[kept],
            np.where(kept[places] == file.parents[kept], places, np.arange(len(kept))),
            file.first_rows[kept], file.last_rows[kept],
        )  # fmt: skip
