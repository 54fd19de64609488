"""Train a model from a table of commits."""

import hashlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np
from scipy.special import expit

from codeaudit import __version__
from codeaudit.core.errors import CodeauditError
from codeaudit.detection.features.extract import FEATURES_VERSION
from codeaudit.detection.features.layout import Floats
from codeaudit.detection.header import MODEL_FORMAT, Header
from codeaudit.detection.lexicon import FAMILIES, Lexicon, Reals
from codeaudit.detection.model import Model, group_logits, save_model
from codeaudit.detection.trees import Trees
from codeaudit.plumbing.files import replacing
from codeaudit.plumbing.progress import Progress
from codeaudit.training.boosting import export_trees, fit_booster
from codeaudit.training.card import write_card
from codeaudit.training.changes import Changes, make_changes
from codeaudit.training.clones import Clones
from codeaudit.training.corpus import Kind, extract_shards
from codeaudit.training.dataset import Dataset, load_dataset
from codeaudit.training.linear import fit_lexicon, lexicon_columns
from codeaudit.training.outcomes import AS_COMMITTED, Outcome
from codeaudit.training.table import Row, write_table
from codeaudit.training.thresholds import fit_pooling, set_thresholds
from codeaudit.training.weights import weighted_groups

_FOLDS = 5


def train(
    rows: Sequence[Row],
    clones: Clones,
    output: Path,
    work: Path,
    seed: int,
    jobs: int,
    progress: Progress,
) -> tuple[Header, list[Row]]:
    """Writes the model, and beside it its card and the commits used, which it also returns."""
    if not (shards := extract_shards(rows, clones, work, seed, jobs, progress)):
        raise CodeauditError("the clones hold none of the listed commits")
    data = load_dataset(shards, _FOLDS, seed)
    identity = hashlib.sha256(repr((__version__, seed, [path.name for _, path in shards])).encode())
    stem = work / f"lexicon-{identity.hexdigest()[:16]}"
    folds = [*range(data.fold_count), None]
    with ThreadPoolExecutor(jobs) as threads:
        fitting = threads.map(partial(_lexicon, data, stem, seed), folds)
        *fold_lexicons, lexicon = progress(fitting, len(folds), "Fitting regressions")

    group_folds = data.folds[data.samples]
    members = [np.flatnonzero(group_folds == fold) for fold in range(data.fold_count)]
    stacked = [lexicon_columns(data, *pair) for pair in zip(fold_lexicons, members, strict=True)]
    columns = np.concatenate(stacked)[np.argsort(np.concatenate(members))]
    boosting = (_trees(data, columns, fold, seed, jobs) for fold in folds)
    *fold_trees, trees = progress(boosting, len(folds), "Fitting trees")
    logits = np.zeros((len(columns), 2 + FAMILIES))
    for its_trees, groups in zip(fold_trees, members, strict=True):
        logits[groups] = group_logits(its_trees, columns[groups], FAMILIES)

    changes = make_changes(data, logits, seed)
    pooling = fit_pooling(data, changes)
    header = Header(
        MODEL_FORMAT,
        FEATURES_VERSION,
        "",
        _measured_families(data),
        *set_thresholds(data, logits, changes, pooling),
    )
    header = save_model(Model(lexicon, trees, pooling), header, output)
    outcomes = _outcomes(
        data, changes, pooling.logits(changes.scores), header.thresholds_at(0.01).change
    )
    write_card(output.with_suffix(".md"), header, data, outcomes, seed)
    write_table(output.with_suffix(".tsv"), data.commits)
    return header, data.commits


def _lexicon(data: Dataset, stem: Path, seed: int, held_out: int | None) -> Lexicon:
    """The slow step, so an interrupted run finds its result on disk."""
    path = stem.with_name(f"{stem.name}-{held_out}.npz")
    if not path.exists():
        lexicon = fit_lexicon(data, held_out, seed)
        with replacing(path) as stream:
            np.savez(stream, **asdict(lexicon))
    with np.load(path) as arrays:
        return Lexicon(**{name: array[()] for name, array in arrays.items()})


def _trees(data: Dataset, columns: Floats, held_out: int | None, seed: int, jobs: int) -> Trees:
    groups, weights = weighted_groups(data, np.asarray(data.folds != held_out), seed)
    is_ai = data.is_ai[data.samples[groups]]
    return export_trees(fit_booster(columns[groups], is_ai, weights, seed, jobs))


def _measured_families(data: Dataset) -> tuple[str, ...]:
    """A language is scored only if both of its error rates could be measured."""
    with_ai, with_human = (set(data.languages[its].tolist()) for its in (data.is_ai, ~data.is_ai))
    if not with_ai & with_human:
        raise CodeauditError("no language has both AI and human commits")
    return tuple(sorted(with_ai & with_human))


def _outcomes(data: Dataset, changes: Changes, logits: Reals, threshold: float) -> list[Outcome]:
    scenarios = {
        AS_COMMITTED: changes.is_commit,
        "cut to 10 to 20 lines": changes.kinds == Kind.SHORT,
        "ten commits as one change": changes.commits == 10,
        "fifty commits as one change": changes.commits == 50,
        "comments stripped": changes.kinds == Kind.STRIPPED,
        "identifiers renamed": changes.kinds == Kind.RENAMED,
    }
    lines, scores = changes.lines, expit(logits)
    return [
        Outcome(
            data.rows[changes.samples[at]], name, int(lines[at]), scores[at], logits[at] > threshold
        )
        for name, chosen in scenarios.items()
        for at in np.flatnonzero(chosen)
    ]
