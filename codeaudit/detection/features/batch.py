"""The groups of many files laid end to end, so that numpy works on all of them at once."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from codeaudit.detection.features.hashing import Hashes, Units
from codeaudit.languages.grammar import Role
from codeaudit.languages.groups import CodeGroup
from codeaudit.languages.parsing import Ints, ParsedFile
from codeaudit.languages.registry import LANGUAGES

GroupedFile = tuple[ParsedFile, list[CodeGroup]]


class Nodes(Struct, frozen=True):
    """The nodes that start inside a group, with the type hashes of their relatives."""

    units: Units
    kinds: Hashes
    parents: Hashes
    grandparents: Hashes
    elder_siblings: Hashes
    is_comment: NDArray[np.bool_]
    """Whether it is a comment or docstring, or a part of one."""
    after_comment: NDArray[np.bool_]
    leaves: Ints
    """Indexes of the nodes without named children."""


class Batch(Struct, frozen=True):
    text: NDArray[np.uint8]
    lines: Units
    rows: Ints
    """Each line's row in its own file."""
    range_firsts: Ints
    """Indexes of the lines that start a range."""
    nodes: Nodes
    prose: dict[Role, tuple[Ints, Ints]]
    """Where comments and strings start and end."""
    languages: Ints
    """Each group's `family_index`."""

    @property
    def size(self) -> int:
        return len(self.languages)


def make_batch(files: Sequence[GroupedFile]) -> Batch:
    """Every file needs at least one group."""
    parsed = [file for file, _ in files]
    byte_base = _offsets([len(file.source) for file in parsed])
    row_base = _offsets([len(file.line_starts) - 1 for file in parsed])
    node_counts = [len(file.kinds) for file in parsed]

    def joined(name: str, base: Ints) -> Ints:
        column: Ints = np.concatenate([getattr(file, name) for file in parsed])
        return column + np.repeat(base[:-1], node_counts)

    group_of_row = np.full(row_base[-1], -1)
    range_rows, pieces = [], []
    languages: list[int] = []
    for (file, groups), base in zip(files, row_base.tolist(), strict=False):
        family = LANGUAGES[file.language].family_index
        for group in groups:
            for first, last in group.ranges:
                group_of_row[base + first - 1 : base + last] = len(languages)
                range_rows.append(base + first - 1)
                pieces.append(file.source[file.line_starts[first - 1] : file.line_starts[last]])
            languages.append(family)

    lengths = np.concatenate([np.diff(file.line_starts) for file in parsed])
    kept = group_of_row >= 0
    kept_rows = np.flatnonzero(kept)
    old_starts, new_starts = _offsets(lengths), _offsets(lengths * kept)

    def relocated(offsets: Ints, rows: Ints) -> Ints:
        """An offset on a dropped line moves to the next line that is kept."""
        return new_starts[rows] + (offsets - old_starts[rows]) * kept[rows]

    first_rows = joined("first_rows", row_base)
    starts = relocated(joined("starts", byte_base), first_rows)
    ends = relocated(joined("ends", byte_base), joined("last_rows", row_base))
    lines = Units(group_of_row[kept_rows], new_starts[kept_rows], new_starts[kept_rows + 1])
    group_ends = lines.ends[np.flatnonzero(np.diff(lines.groups, append=-1))]
    node_groups = group_of_row[first_rows]
    roles = np.concatenate([file.roles for file in parsed])
    return Batch(
        text=np.concatenate(pieces),
        lines=lines,
        rows=kept_rows - row_base[np.searchsorted(row_base, kept_rows, "right") - 1],
        range_firsts=np.searchsorted(kept_rows, range_rows),
        nodes=_nodes(
            Units(node_groups, starts, np.minimum(ends, group_ends[node_groups])),
            np.concatenate([file.grammar.hashes[file.kinds] for file in parsed]),
            joined("parents", _offsets(node_counts)),
            roles == Role.COMMENT,
        ),
        prose={
            role: (starts[roles == role], ends[roles == role])
            for role in (Role.STRING, Role.COMMENT)
        },
        languages=np.array(languages),
    )


def _offsets(sizes: Sequence[int] | Ints) -> Ints:
    return np.concatenate(([0], np.cumsum(sizes)))


def _nodes(units: Units, kinds: Hashes, parents: Ints, is_comment: NDArray[np.bool_]) -> Nodes:
    is_child = parents != np.arange(len(parents))
    children = np.flatnonzero(is_child)
    # One sort of (parent, node) pairs puts siblings side by side.
    order = np.sort(parents[children] << 32 | children) & 0xFFFFFFFF
    elders = np.full(len(kinds), -1)
    elders[order[1:]] = np.where(parents[order[1:]] == parents[order[:-1]], order[:-1], -1)
    is_leaf = np.ones(len(kinds), bool)
    is_leaf[parents] = False
    inside = np.flatnonzero(is_child & (units.groups >= 0) & (units.ends > units.starts))
    their_parents, elders = parents[inside], elders[inside]
    return Nodes(
        units.take(inside),
        kinds[inside],
        kinds[their_parents],
        kinds[parents[their_parents]],
        kinds[elders] * (elders >= 0),
        is_comment[inside] | is_comment[their_parents],
        is_comment[elders] & (elders >= 0),
        np.flatnonzero(is_leaf[inside]),
    )
