"""Train, cross-validate and measure one of the paper's methods."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score, precision_score, roc_auc_score

from codeaudit.core.errors import CodeauditError
from codeaudit.detection.lexicon import Reals
from codeaudit.languages.parsing import Ints
from codeaudit.plumbing.progress import Progress
from codeaudit.training.clones import Clones
from codeaudit.training.dataset import Mask
from codeaudit.training.figures import markdown_table
from codeaudit.training.published.detector import Detector
from codeaudit.training.published.groups import Groups, extract, read_examples
from codeaudit.training.published.recipe import Recipe
from codeaudit.training.table import Row
from codeaudit.training.thresholds import cut

FOLDS = 4
"""The paper's code tests on a quarter of its data."""


def recall_at(false_alarms: float, is_positive: Mask, scores: Reals) -> float:
    return float(np.mean(scores[is_positive] > cut(scores[~is_positive], false_alarms)))


def metrics(is_positive: Mask, probabilities: Reals) -> dict[str, float]:
    predicted = probabilities > 0.5
    return {
        "Accuracy": float(np.mean(predicted == is_positive)),
        "F1": f1_score(is_positive, predicted),
        "AUC": roc_auc_score(is_positive, probabilities),
        "Precision": precision_score(is_positive, predicted, zero_division=0),
        "Recall at 1%": recall_at(0.01, is_positive, probabilities),
        "Recall at 10%": recall_at(0.1, is_positive, probabilities),
    }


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


def train_method(
    rows: Sequence[Row],
    clones: Clones,
    recipe: Recipe,
    output: Path,
    seed: int,
    jobs: int,
    progress: Progress,
) -> int:
    """Returns how many groups it was trained on."""
    groups = extract(read_examples(rows, clones, jobs, progress), recipe, progress)
    Detector.fit(groups, recipe, seed, jobs).save(output)
    return len(groups)


def evaluate_method(
    rows: Sequence[Row],
    clones: Clones,
    method: Recipe | Path,
    seed: int,
    jobs: int,
    progress: Progress,
) -> str:
    """A Markdown table for a trained model, or for a recipe by cross-validation."""
    detector = Detector.load(method) if isinstance(method, Path) else method
    recipe = detector.recipe if isinstance(detector, Detector) else detector
    groups = extract(read_examples(rows, clones, jobs, progress), recipe, progress)
    if isinstance(detector, Detector):
        probabilities = detector.predict(groups)
    else:
        probabilities = cross_validate(groups, recipe, seed, jobs)
    figures = metrics(groups.is_positive, probabilities)
    counts = f"{groups.is_positive.sum():,} / {(~groups.is_positive).sum():,}"
    return markdown_table(
        ("Method", "Classifier", "Positive / other groups", *figures),
        [(recipe.method, recipe.classifier, counts, *(f"{its:.3f}" for its in figures.values()))],
    )
