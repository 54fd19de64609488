"""What `train` and `eval` do for one of the paper's methods."""

from collections.abc import Sequence
from pathlib import Path

from codeaudit.plumbing.progress import Progress
from codeaudit.training.clones import Clones
from codeaudit.training.figures import markdown_table
from codeaudit.training.published.detector import Detector
from codeaudit.training.published.examples import read_examples
from codeaudit.training.published.groups import extract
from codeaudit.training.published.metrics import metrics
from codeaudit.training.published.recipe import Recipe
from codeaudit.training.published.validation import cross_validate
from codeaudit.training.table import Row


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
