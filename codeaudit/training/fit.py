"""Train a model from a table of commits."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from msgspec.structs import asdict
from scipy.special import expit

from codeaudit import __version__
from codeaudit.core.errors import CodeauditError
from codeaudit.detection.features.extract import FEATURES_VERSION
from codeaudit.detection.flags import flag_changes
from codeaudit.detection.header import MODEL_FORMAT, Header, Thresholds
from codeaudit.detection.lexicon import FAMILIES, Lexicon, Reals
from codeaudit.detection.messages import MessageModel
from codeaudit.detection.model import Model, group_logits, save_model
from codeaudit.detection.pooling import Pooling
from codeaudit.detection.trees import Trees
from codeaudit.plumbing.files import replacing
from codeaudit.plumbing.progress import Progress
from codeaudit.training import linear
from codeaudit.training.boosting import export_trees, fit_booster
from codeaudit.training.card import write_card
from codeaudit.training.changes import Changes, make_changes
from codeaudit.training.clones import Clones
from codeaudit.training.corpus import Kind, extract_shards
from codeaudit.training.dataset import Dataset, load_dataset
from codeaudit.training.messages import fit_message_model, with_cap
from codeaudit.training.outcomes import AS_COMMITTED, Outcome
from codeaudit.training.pooling import fit_pooling
from codeaudit.training.table import Row, write_table
from codeaudit.training.thresholds import DEFAULT_RATE, change_bar, human_logits, set_thresholds
from codeaudit.training.weights import drawn_groups, group_weights, sample_weights

_FOLDS = 5
# The trees see a few columns, so this many groups teach them as much as all would.
_BOOSTED_GROUPS = 200_000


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
    families = _measured_families(data)
    inputs = repr((__version__, seed, [path.name for _, path in shards])).encode()
    kept = work / f"lexicons-{hashlib.sha256(inputs).hexdigest()[:16]}.npz"
    *fold_lexicons, lexicon = _lexicons(data, kept, seed, jobs, progress)
    trees, logits = _boost(data, fold_lexicons, seed, jobs, progress)

    changes = make_changes(data, logits, seed)
    pooling = fit_pooling(data, changes)
    code = np.maximum.reduceat(pooling.reach(changes.scores), changes.scores.starts)
    message, support = _fit_messages(data, changes, code)
    thresholds, typical = set_thresholds(data, logits, changes, pooling, code, support)
    quoted = human_logits(code + support, changes)
    header = Header(MODEL_FORMAT, FEATURES_VERSION, "", families, thresholds, typical, quoted)
    header = save_model(Model(lexicon, trees, pooling, message), header, output)
    outcomes = _outcomes(data, changes, pooling, header.thresholds_at(DEFAULT_RATE), support)
    write_card(output.with_suffix(".md"), header, data, outcomes, seed)
    write_table(output.with_suffix(".tsv"), data.commits)
    return header, data.commits


def _lexicons(data: Dataset, path: Path, seed: int, jobs: int, progress: Progress) -> list[Lexicon]:
    """The slow step, so an interrupted run finds its result on disk."""
    if not path.exists():
        fitted = [asdict(its) for its in linear.fit_lexicons(data, seed, jobs, progress)]
        with replacing(path) as stream:
            np.savez(stream, *(np.array([its[name] for its in fitted]) for name in fitted[0]))
    with np.load(path) as arrays:
        return [Lexicon(*values) for values in zip(*arrays.values(), strict=True)]


def _boost(
    data: Dataset, lexicons: list[Lexicon], seed: int, jobs: int, progress: Progress
) -> tuple[Trees, Reals]:
    """The trees from all owners, and each group's logits from a scorer that never saw its own."""
    members = [np.flatnonzero(data.folds[data.samples] == fold) for fold in range(len(lexicons))]
    stacked = (linear.lexicon_columns(data, *pair) for pair in zip(lexicons, members, strict=True))
    columns = np.concatenate(list(stacked))[np.argsort(np.concatenate(members))]
    groups, logits = drawn_groups(data, seed), np.zeros((len(columns), 2 + FAMILIES))
    for fold in progress(range(len(members) + 1), len(members) + 1, "Fitting trees"):
        weights = group_weights(data, groups, fold)
        chances = np.minimum(weights * _BOOSTED_GROUPS, 1)
        taken = np.random.default_rng(seed).random(len(groups)) < chances
        chosen, weights = groups[taken], weights[taken] / chances[taken]
        booster = fit_booster(
            columns[chosen], data.is_ai[data.samples[chosen]], weights, seed, jobs
        )
        trees = export_trees(booster)
        if fold < len(members):
            logits[members[fold]] = group_logits(trees, columns[members[fold]], FAMILIES)
    return trees, logits


def _fit_messages(data: Dataset, changes: Changes, code: Reals) -> tuple[MessageModel, Reals]:
    """The regression on commit messages, and what they add to each change out of fold."""
    chosen = (data.kinds == Kind.COMMIT) & data.is_certain
    messages = [data.messages[sample] for sample in np.flatnonzero(chosen)]
    weights, logits = sample_weights(data, chosen)[chosen], np.full(len(chosen), np.nan)
    model, logits[chosen] = fit_message_model(
        messages, data.is_ai[chosen], weights, data.folds[chosen]
    )

    def support(capped: MessageModel) -> Reals:
        return changes.mean_over_commits(capped.support(logits))

    def bar_with(capped: MessageModel) -> float:
        return change_bar(code + support(capped), changes, DEFAULT_RATE)

    today = code[changes.is_commit & changes.is_today]
    model = with_cap(model, today, logits[chosen & data.is_ai], bar_with)
    return model, support(model)


def _measured_families(data: Dataset) -> tuple[str, ...]:
    """A language is scored only if both of its error rates could be measured."""
    sides = (data.is_certain & its for its in (data.is_ai, ~data.is_ai))
    with_ai, with_human = (set(data.languages[its].tolist()) for its in sides)
    if not with_ai & with_human:
        raise CodeauditError("no language has both AI and human commits")
    return tuple(sorted(with_ai & with_human))


def _outcomes(
    data: Dataset, changes: Changes, pooling: Pooling, thresholds: Thresholds, support: Reals
) -> list[Outcome]:
    code, flags = flag_changes(changes.scores, pooling, thresholds)
    found = np.logical_or.reduceat(flags & changes.telling, changes.scores.starts)
    alone, supported = (code, found), (code + support, code + support > thresholds.change)
    scenarios = {
        AS_COMMITTED: (changes.is_commit, *alone),
        "with the commit's message": (changes.is_commit, *supported),
        "cut to 10 to 20 lines": (changes.kinds == Kind.SHORT, *alone),
        "among five old human commits": (changes.is_diluted, *alone),
        "ten commits as one change": (changes.commits == 10, *alone),
        "fifty commits as one change": (changes.commits == 50, *alone),
        "comments stripped": (changes.kinds == Kind.STRIPPED, *alone),
        "identifiers renamed": (changes.kinds == Kind.RENAMED, *alone),
    }
    lines = changes.lines
    return [
        Outcome(
            data.rows[changes.samples[at]], name, int(lines[at]), expit(logits[at]), flagged[at]
        )
        for name, (chosen, logits, flagged) in scenarios.items()
        for at in np.flatnonzero(chosen)
    ]
