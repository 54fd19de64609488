"""Fit CatBoost on the lexicon's columns, and export its trees as arrays."""

import json
import tempfile
from pathlib import Path

import numpy as np
from catboost import CatBoostClassifier, Pool

from codeaudit.detection.features.layout import Floats
from codeaudit.detection.lexicon import Reals
from codeaudit.detection.trees import Trees
from codeaudit.training.dataset import Mask
from codeaudit.training.linear import INTERCEPT

_TREES = 200
_DEPTH = 5


def fit_booster(
    columns: Floats, is_ai: Mask, weights: Reals, seed: int, jobs: int
) -> CatBoostClassifier:
    """It starts from the joint logit, the first column, and learns a correction."""
    booster = CatBoostClassifier(
        iterations=_TREES,
        depth=_DEPTH,
        learning_rate=0.06,
        l2_leaf_reg=50,
        border_count=48,
        rsm=0.3,
        leaf_estimation_iterations=1,
        random_seed=seed,
        thread_count=jobs,
        allow_writing_files=False,
        silent=True,
    )
    start = columns[:, :1] + INTERCEPT
    booster.fit(Pool(columns, is_ai.astype(int), weight=weights / weights.mean(), baseline=start))
    booster.set_scale_and_bias(1, INTERCEPT)
    return booster


def export_trees(booster: CatBoostClassifier) -> Trees:
    with tempfile.TemporaryDirectory(prefix="codeaudit-") as scratch:
        booster.save_model(path := Path(scratch, "trees.json"), format="json")
        document = json.loads(path.read_text())
    trees = document["oblivious_trees"]
    scale, (bias,) = document["scale_and_bias"]
    # A shallower tree is padded with questions that are never answered with yes.
    columns = np.zeros((_DEPTH, len(trees)), np.int32)
    borders = np.full((_DEPTH, len(trees)), np.finfo(np.float32).max, np.float32)
    leaves = np.zeros((len(trees), 1 << _DEPTH))
    for index, tree in enumerate(trees):
        for level, split in enumerate(tree["splits"] or ()):
            columns[level, index], borders[level, index] = (
                split["float_feature_index"],
                split["border"],
            )
        leaves[index, : len(tree["leaf_values"])] = tree["leaf_values"]
    leaves *= scale
    leaves[0] += bias
    return Trees(columns, borders, leaves)
