"""Cross-validation that holds out whole owners."""

from collections.abc import Iterator

import numpy as np

from codeaudit.core.errors import CodeauditError
from codeaudit.detection.lexicon import Reals
from codeaudit.languages.parsing import Ints
from codeaudit.training.published.detector import Detector
from codeaudit.training.published.groups import Groups
from codeaudit.training.published.recipe import Recipe

FOLDS = 4
"""The paper's code tests on a quarter of its data."""


def owner_folds(groups: Groups, seed: int) -> Iterator[tuple[Ints, Ints]]:
    """The groups to train on and to test on. Owners are dealt so that all folds get each class."""
    owners = np.random.default_rng(seed).permutation(np.unique(groups.owners))
    sides = [np.isin(owners, groups.owners[groups.is_positive == side]) for side in (True, False)]
    if (fewest := min(int(side.sum()) for side in sides)) < 2:
        raise CodeauditError("each class needs 2 owners or more: for a folder, try --split file")
    # Owners of both classes go in the middle, so that each class is one run of the deal.
    dealt = owners[np.argsort(sides[0].astype(int) - sides[1], kind="stable")]
    folds = min(FOLDS, fewest)
    for fold in range(folds):
        is_test = np.isin(groups.owners, dealt[fold::folds])
        yield np.flatnonzero(~is_test), np.flatnonzero(is_test)


def cross_validate(groups: Groups, recipe: Recipe, seed: int, jobs: int) -> Reals:
    """Each group's probability, from a dictionary, scaler and classifier that never saw it."""
    probabilities = np.zeros(len(groups))
    for train, test in owner_folds(groups, seed):
        detector = Detector.fit(groups.take(train), recipe, seed, jobs)
        probabilities[test] = detector.predict(groups.take(test))
    return probabilities
