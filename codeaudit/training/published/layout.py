"""The paper's seven features that need no syntax tree."""

import re
from itertools import pairwise

import numpy as np

from codeaudit.detection.features.batch import Batch
from codeaudit.detection.features.layout import Floats
from codeaudit.languages.grammar import Role
from codeaudit.languages.parsing import Ints

_STATEMENT_WORD = re.compile(rb"\b(?:if|elif|else|for|while|do|switch|match|loop)\b")


def group_edges(batch: Batch) -> Ints:
    """Where each group starts in the batch's text, and where the last one ends."""
    first_lines = np.searchsorted(batch.lines.groups, np.arange(batch.size))
    return np.append(batch.lines.starts[first_lines], len(batch.text))


def layout_features(batch: Batch) -> Floats:
    """Mean line and comment length, spaces, statement words, tabs, underscores and empty lines.

    Each is divided by the group's length.
    """
    edges, text = group_edges(batch).tolist(), batch.text.tobytes()
    starts, ends = batch.prose[Role.COMMENT]
    rows = []
    for start, end in pairwise(edges):
        code = text[start:end]
        lines = code.split(b"\n")[:-1]
        comments = (np.minimum(ends, end) - np.maximum(starts, start)).clip(0)
        rows.append(
            (
                len(code) / len(lines) - 1,
                comments.sum() / max(int(np.count_nonzero(comments)), 1),
                code.count(b" "),
                len(_STATEMENT_WORD.findall(code)),
                code.count(b"\t"),
                code.count(b"_"),
                sum(not line.strip() for line in lines),
            )
        )
    return np.asarray(np.array(rows) / np.diff(edges)[:, None], np.float32)
