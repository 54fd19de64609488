"""A table of the nested-bigram paper: as published, under its protocol, and without the leak."""

import argparse
import math
import random
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from codeaudit.detection.lexicon import Reals
from codeaudit.languages.parsing import Ints
from codeaudit.training.published.classifiers import fit_classifier, predict
from codeaudit.training.published.columns import Columns
from codeaudit.training.published.detector import Detector
from codeaudit.training.published.groups import Example, Groups, extract
from codeaudit.training.published.recipe import CLASSIFIERS, METHODS, Recipe
from codeaudit.training.published.runs import FOLDS, metrics, owner_folds
from experiments import java_sets
from experiments.published import BINS, TABLES
from experiments.tables import show, with_interval

SEED = 42
_FEW_GROUPS = 5_000
_ENCODED_LINES = 150
_HEADER = (
    "Method",
    "Lines",
    "Published",
    "Its protocol",
    "Random labels, AUC",
    "Without the leak",
    "AUC (95%)",
    "Recall at 1% / 10%",
    "Groups tested",
)

Tested = tuple[Ints, Reals]
"""The groups that were tested, and their probabilities."""


def leaking(groups: Groups, recipe: Recipe) -> Tested:
    """The paper's protocol: number the terms of all files, class by class, and only then split."""
    matrix = Columns.fit(groups, recipe).of(groups)
    quarters = np.random.default_rng(SEED).permutation(len(groups)) % FOLDS
    tested = []
    for quarter in range(_tested_folds(groups)):
        train, test = np.flatnonzero(quarters != quarter), np.flatnonzero(quarters == quarter)
        fitted = fit_classifier(
            recipe.classifier, matrix[train], groups.is_positive[train], SEED, 1
        )
        tested.append((test, predict(recipe.classifier, fitted, matrix[test])))
    return _joined(tested)


def held_out(groups: Groups, recipe: Recipe) -> Tested:
    return _joined(
        [
            (test, Detector.fit(groups.take(train), recipe, SEED, 1).predict(groups.take(test)))
            for train, test in islice(owner_folds(groups, SEED), _tested_folds(groups))
        ]
    )


def with_random_labels(groups: Groups) -> Groups:
    """Deals the files' labels again, and puts the files in the order of their new labels."""
    _, firsts, files = np.unique(groups.files, return_index=True, return_inverse=True)
    order = np.random.default_rng(SEED).permutation(len(firsts))[files]
    labels = np.sort(groups.is_positive[firsts])[order]
    return replace(groups, is_positive=labels).take(np.argsort(order, kind="stable"))


def _tested_folds(groups: Groups) -> int:
    """One quarter of a small sample would be too few to test on."""
    return FOLDS if len(groups) < _FEW_GROUPS else 1


def _joined(parts: list[Tested]) -> Tested:
    groups, probabilities = zip(*parts, strict=True)
    return np.concatenate(groups), np.concatenate(probabilities)


def with_bins(groups: Groups, recipe: Recipe, bins: int) -> Recipe:
    """Our parser finds far more bigrams than the paper's, so we keep its bins, not their width."""
    terms = max((len(np.unique(matrix.indices)) for matrix in groups.terms), default=1)
    return replace(recipe, bin_width=math.ceil(terms / bins))


def compare(examples: list[Example], recipe: Recipe, bins: int) -> list[str]:
    groups = extract(examples, recipe)
    recipe, shuffled = with_bins(groups, recipe, bins), with_random_labels(groups)

    def figures(its_groups: Groups, tested: Tested) -> list[float]:
        return list(metrics(its_groups.is_positive[tested[0]], tested[1]).values())

    test, probabilities = honest = held_out(groups, recipe)
    return [
        _cell(figures(groups, leaking(groups, recipe))[:4]),
        f"{figures(shuffled, leaking(shuffled, recipe))[2]:.3f}",
        _cell(figures(groups, honest)[:4]),
        with_interval(roc_auc_score, groups.is_positive[test], probabilities, groups.owners[test]),
        _cell(figures(groups, honest)[4:]),
        f"{len(test):,}",
    ]


def _cell(figures: Sequence[float]) -> str:
    """The third figure is an AUC, where the paper's differences lie in the third digit."""
    return " / ".join(f"{value:.{3 if at == 2 else 2}f}" for at, value in enumerate(figures))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=int, choices=TABLES)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--classifiers", nargs="+", choices=CLASSIFIERS, default=["lightgbm"])
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--sizes", nargs="+", type=int, default=range(10, 71))
    parser.add_argument("--encoder", default="answerdotai/ModernBERT-base")
    parser.add_argument("--encoded-files", type=int, default=80, help="the encoder's sample")
    parser.add_argument("--one-in", type=int, default=5, help="Table 5: the share of authors")
    arguments = parser.parse_args()
    bins = BINS[arguments.table]
    if arguments.table == 5:
        files, bins = (
            java_sets.code_jam(arguments.folder, arguments.one_in),
            bins // arguments.one_in,
        )
    else:
        reader = java_sets.gpt_rewrites if arguments.table == 1 else java_sets.forty_authors
        files = reader(arguments.folder)
    examples = [java_sets.read(file) for file in files]
    short = [example for example in examples if example.file.text.count("\n") <= _ENCODED_LINES]
    drawn = random.Random(SEED).sample(range(len(short)), min(arguments.encoded_files, len(short)))
    sample = [short[at] for at in sorted(drawn)]
    rows = []
    for (method, size), published in TABLES[arguments.table].items():
        if method not in arguments.methods or size not in arguments.sizes:
            continue
        used = sample if METHODS[method].needs_encoder else examples
        for classifier in arguments.classifiers:
            recipe = Recipe(method, classifier, size, encoder=arguments.encoder)
            name = method.upper() + (f", {classifier}" if len(arguments.classifiers) > 1 else "")
            claimed = " / ".join(f"{value:g}" for value in published)
            rows.append([name, size, claimed, *compare(used, recipe, bins)])
    print(f"{len(examples):,} files.\n")
    show(_HEADER, rows)


if __name__ == "__main__":
    main()
