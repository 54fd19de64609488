"""The paper's four classifiers with its settings. A fitted one is bytes in its library's format.

Each library takes a second or so to import, so only the chosen one is.
"""

import io
import tempfile
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from codeaudit.detection.lexicon import Reals
from codeaudit.training.dataset import Mask
from codeaudit.training.published.columns import Matrix


def fit_classifier(name: str, matrix: Matrix, is_positive: Mask, seed: int, jobs: int) -> bytes:
    labels = is_positive.astype(int)
    if name == "random-forest":
        forest = RandomForestClassifier(random_state=seed, n_jobs=jobs)
        return export_forest(forest.fit(matrix, labels))
    if name == "xgboost":
        from xgboost import XGBClassifier

        xgboost = XGBClassifier(random_state=seed, n_jobs=jobs)
        return bytes(xgboost.fit(matrix, labels).get_booster().save_raw())
    if name == "lightgbm":
        from lightgbm import LGBMClassifier

        lightgbm = LGBMClassifier(random_state=seed, n_jobs=jobs, verbose=-1)
        return str(lightgbm.fit(matrix, labels).booster_.model_to_string()).encode()
    from catboost import CatBoostClassifier

    catboost = CatBoostClassifier(
        learning_rate=0.03,
        random_seed=seed,
        thread_count=jobs,
        allow_writing_files=False,
        silent=True,
    )
    with tempfile.TemporaryDirectory(prefix="codeaudit-") as scratch:
        catboost.fit(matrix, labels).save_model(path := Path(scratch, "trees.cbm"))
        return path.read_bytes()


def predict(name: str, fitted: bytes, matrix: Matrix) -> Reals:
    """The probability of the positive class."""
    if name == "random-forest":
        return predict_forest(fitted, matrix)
    if name == "xgboost":
        from xgboost import XGBClassifier

        (xgboost := XGBClassifier()).load_model(bytearray(fitted))
        return np.asarray(xgboost.predict_proba(matrix)[:, 1], float)
    if name == "lightgbm":
        from lightgbm import Booster

        return np.asarray(Booster(model_str=fitted.decode()).predict(matrix), float)
    from catboost import CatBoostClassifier

    return np.asarray(CatBoostClassifier().load_model(blob=fitted).predict_proba(matrix)[:, 1])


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
