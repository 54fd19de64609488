"""A random forest as plain arrays, since scikit-learn can only store one as a pickle."""

import io

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from codeaudit.detection.lexicon import Reals
from codeaudit.training.published.columns import Matrix


def export_forest(forest: RandomForestClassifier) -> bytes:
    """One row a node: its column, threshold, two children and share of positives."""
    tables = (
        np.column_stack(
            [its.feature, its.threshold, its.children_left, its.children_right, its.value[:, 0, 1]]
        )
        for its in (tree.tree_ for tree in forest.estimators_)
    )
    np.savez(stream := io.BytesIO(), *tables)
    return stream.getvalue()


def predict_forest(exported: bytes, matrix: Matrix) -> Reals:
    with np.load(io.BytesIO(exported), allow_pickle=False) as tables:
        votes: Reals = np.mean([_predict_tree(table, matrix) for table in tables.values()], axis=0)
    return votes


def _predict_tree(table: Reals, matrix: Matrix) -> Reals:
    columns, _, lefts, rights, _ = table.astype(np.intp).T
    nodes = np.zeros(matrix.shape[0], np.intp)
    # A child comes after its parent, and a leaf's children are -1.
    while len(rows := np.flatnonzero(np.minimum(lefts[nodes], rights[nodes]) > nodes)):
        at = nodes[rows]
        values = np.asarray(matrix[rows, columns[at]]).ravel()
        nodes[rows] = np.where(values <= table[at, 1], lefts[at], rights[at])
    return table[:, 4].take(nodes)
