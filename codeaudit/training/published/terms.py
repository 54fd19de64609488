"""The paper's features: nested bigrams and their relatives, and seven figures of layout."""

import re
import zlib
from collections.abc import Callable
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from codeaudit.detection.features.batch import Batch
from codeaudit.detection.features.hashing import SubstringHasher, mix
from codeaudit.detection.features.layout import Floats
from codeaudit.languages.grammar import Role, kind_names
from codeaudit.languages.parsing import Ints
from codeaudit.languages.registry import LANGUAGES
from codeaudit.training.published.recipe import Terms

Encode = Callable[[list[str]], list[float]]

_KEYS = 2**32
_STATEMENT_WORD = re.compile(rb"\b(?:if|elif|else|for|while|do|switch|match|loop)\b")


def term_matrix(batch: Batch, terms: Terms, encode: Encode) -> csr_matrix:
    """A row for each group and a column for each hash, with its entries in the order of the code.

    An occurrence is worth 1, or what the encoder makes of it, divided by the group's length.
    """
    nodes, units, edges = batch.nodes, batch.nodes.units, group_edges(batch)
    # The paper's trees hold neither comments nor white space.
    is_code = (batch.text > ord(" ")) & ~_in_comment(batch)
    offsets = np.concatenate(([0], np.cumsum(is_code)))
    starts, ends = offsets[units.starts], offsets[np.minimum(units.ends, edges[units.groups + 1])]
    chosen = np.flatnonzero(is_code[units.starts])
    keys, values = mix(nodes.parents, nodes.kinds)[chosen], np.ones(len(chosen))
    if terms is Terms.NESTED:
        keys = mix(keys, SubstringHasher(batch.text[is_code])(starts[chosen], ends[chosen]))
    elif terms is not Terms.COMPRESSED:
        chosen, texts = _line_openers(batch, chosen, with_parent=terms is Terms.ENCODED_BIGRAMS)
        keys = np.array([zlib.crc32(text.encode()) for text in texts], np.uint32)
        values = np.array(encode(texts))
    groups = units.groups[chosen]
    row_starts = np.searchsorted(groups, np.arange(batch.size + 1))
    shares = (values / np.diff(edges)[groups]).astype(np.float32)
    return csr_matrix((shares, keys.astype(np.int64), row_starts), (batch.size, _KEYS))


def _in_comment(batch: Batch) -> NDArray[np.bool_]:
    size = len(batch.text) + 1
    opened, closed = (np.bincount(at, minlength=size) for at in batch.prose[Role.COMMENT])
    return np.cumsum(opened - closed)[:-1] > 0


def _line_openers(batch: Batch, candidates: Ints, with_parent: bool) -> tuple[Ints, list[str]]:
    """The outermost node that starts on each line, spelled out as far as that line goes.

    Encoding every subtree would read each token once for each of its ancestors.
    """
    nodes, names, text = batch.nodes, kind_names(LANGUAGES), batch.text.tobytes()
    lines = np.searchsorted(batch.lines.starts, nodes.units.starts[candidates], "right") - 1
    lines, firsts = np.unique(lines, return_index=True)
    openers, texts = candidates[firsts], []
    for node, line_end in zip(openers.tolist(), batch.lines.ends[lines].tolist(), strict=True):
        code = text[nodes.units.starts[node] : min(nodes.units.ends[node], line_end)]
        kinds = (nodes.parents[node], nodes.kinds[node])[not with_parent :]
        words = [*(names[kind] for kind in kinds), *code.decode(errors="replace").split()]
        texts.append(" ".join(words))
    return openers, texts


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
