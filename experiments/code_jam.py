"""The product's ensemble beside the paper's methods: unseen Code Jam authors, 40 lines a group."""

import argparse
import tempfile
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from codeaudit.detection.features.batch import make_batch
from codeaudit.detection.features.extract import batches, extract_features
from codeaudit.detection.header import ModelFile
from codeaudit.detection.lexicon import Reals
from codeaudit.detection.model import Model, load_model
from codeaudit.plumbing.progress import silent
from codeaudit.training.fit import train
from codeaudit.training.folders import ClonesAndFolders, LabelledFile, commit_files
from codeaudit.training.published.detector import Detector
from codeaudit.training.published.groups import Example, extract, group_file
from codeaudit.training.published.recipe import Recipe
from codeaudit.training.published.runs import recall_at
from experiments import java_sets
from experiments.nested_bigrams import SEED, with_bins
from experiments.published import BINS
from experiments.tables import show, with_interval

_LINES = 40
_TEAMS = 40


def train_ensemble(files: list[LabelledFile]) -> Model:
    """As `codeaudit train` does on a folder. Authors form teams, to spare a repository each."""
    teams = [replace(file, owner=str(zlib.adler32(file.owner.encode()) % _TEAMS)) for file in files]
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        rows, output = list(commit_files(teams, scratch)), scratch / "model.npz"
        train(rows, ClonesAndFolders("", "", scratch), output, scratch / "work", SEED, 1, silent)
        return load_model(ModelFile.at(output))


def linear_and_final(model: Model, examples: list[Example]) -> Reals:
    """Each group's logit before the trees, and after them."""
    logits = []
    for chunk in batches(example.file for example in examples):
        grouped = [its for file in chunk if (its := group_file(file, _LINES))]
        features = extract_features(make_batch(grouped))
        linear = model.lexicon.columns(model.lexicon.match(features))[:, 0]
        logits.append([linear, model.score(features)[:, 0]])
    return np.concatenate(logits, axis=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--one-in", type=int, default=5, help="the share of authors")
    arguments = parser.parse_args()
    files = java_sets.code_jam(arguments.folder, arguments.one_in)
    authors = sorted({file.owner for file in files})
    unseen = set(np.random.default_rng(SEED).permutation(authors)[::4].tolist())
    known = [file for file in files if file.owner not in unseen]
    training = [java_sets.read(file) for file in known]
    testing = [java_sets.read(file) for file in files if file.owner in unseen]

    scores = {}
    for method in ("layout", "ewd-nb-f", "cnb-f", "nb-f"):
        recipe = Recipe(method, "lightgbm", _LINES)
        groups, test = extract(training, recipe), extract(testing, recipe)
        recipe = with_bins(groups, recipe, BINS[5] // arguments.one_in)
        scores[method.upper()] = Detector.fit(groups, recipe, SEED, 1).predict(test)
    _, scores["ours, as shipped"] = linear_and_final(load_model(ModelFile.at()), testing)
    scores["ours, linear layer"], scores["ours"] = linear_and_final(train_ensemble(known), testing)

    print(
        f"Trained on {len(training):,} files of {len(authors) - len(unseen):,} authors; tested on "
        f"{len(test):,} groups of {len(unseen):,} others, {test.is_positive.sum():,} by GPT-4o.\n"
    )
    rows = (
        [
            name,
            with_interval(roc_auc_score, test.is_positive, values, test.owners, digits=3),
            *(f"{recall_at(rate, test.is_positive, values):.2f}" for rate in (0.01, 0.1)),
        ]
        for name, values in scores.items()
    )
    show(("Method", "AUROC", "Recall at 1%", "Recall at 10%"), rows)


if __name__ == "__main__":
    main()
