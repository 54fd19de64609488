"""Layout figures: a few dense numbers for each group."""

import numpy as np
from numpy.typing import NDArray

from codeaudit.detection.features.batch import Batch
from codeaudit.detection.features.hashing import widened
from codeaudit.detection.features.lexer import NON_ASCII, WORD, Tokens
from codeaudit.languages.grammar import Role

Floats = NDArray[np.float32]


def layout_figures(batch: Batch, tokens: Tokens) -> Floats:
    """One row a group. The first column is its lines that are not blank."""
    lines, first, last = batch.lines, tokens.line_firsts, tokens.line_lasts
    group_lines = np.searchsorted(lines.groups, np.arange(batch.size))

    def over_lines(values: NDArray[np.generic]) -> NDArray[np.int64]:
        return np.add.reduceat(values, group_lines, dtype=np.int64)

    def over_tokens(values: NDArray[np.generic]) -> NDArray[np.int64]:
        return np.add.reduceat(values, first[group_lines], dtype=np.int64)

    filled = last > first
    count = np.maximum(over_lines(filled), 1)
    lengths = (lines.ends - lines.starts) * filled
    mean_length = over_lines(lengths) / count
    commented = filled & (tokens.zones[first] == Role.COMMENT)
    words = tokens.traits & WORD > 0
    code_words = words & (tokens.zones == Role.CODE)
    name_bytes = over_tokens((tokens.units.ends - tokens.units.starts) * code_words)
    per_line = [
        over_lines(~filled),
        over_lines(commented),
        over_lines(widened(~commented, batch.range_firsts) & commented),
        over_lines(filled & ~commented & (tokens.zones[last - 1] == Role.COMMENT)),
        over_lines((tokens.units.starts[first] - lines.starts) * filled),
        over_lines(tokens.spaced[last] & filled),
        over_lines(tokens.spaced[last] & ~filled),
        over_lines(lengths > 80),
        over_lines(last - first),
        over_tokens(words & (tokens.zones == Role.COMMENT)),
        over_tokens(words & (tokens.zones == Role.STRING)),
        over_tokens(tokens.traits & NON_ASCII > 0),
        np.bincount(batch.nodes.units.groups, minlength=batch.size),
    ]
    columns = [
        count,
        batch.languages,
        mean_length,
        np.sqrt(np.maximum(over_lines(lengths**2) / count - mean_length**2, 0)),
        np.maximum.reduceat(lengths, group_lines),
        name_bytes / np.maximum(over_tokens(code_words), 1),
        *(total / count for total in per_line),
    ]
    return np.column_stack(columns).astype(np.float32)
