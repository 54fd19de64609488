"""The model card: what a model was trained on, how, and how often it errs."""

from collections.abc import Sequence
from pathlib import Path

from codeaudit.detection.header import Header
from codeaudit.plumbing.files import replacing
from codeaudit.plumbing.sequences import group_by
from codeaudit.plumbing.text import decode
from codeaudit.training.dataset import Dataset
from codeaudit.training.figures import describe, markdown_table, share
from codeaudit.training.outcomes import Outcome

_EVALUATION = "## Errors on test owners\n"
_COLUMNS = """\
*AUROC* and *recall at 1%* set AI changes against today's human ones, `recent` and `modern`: the
latter is the share that outscore 99% of them. *Recall* and *alarms* are the shares flagged with
default settings, by the code alone unless a row says otherwise."""


def write_card(
    path: Path, header: Header, data: Dataset, outcomes: Sequence[Outcome], seed: int
) -> None:
    commits = data.commits
    owners = len({row.owner for row in commits})
    by_label = sorted(group_by(commits, lambda row: row.label).items())
    labels = markdown_table(
        ("Label", "Commits", "Owners"),
        ((name, f"{len(its):,}", f"{len({row.owner for row in its}):,}") for name, its in by_label),
    )
    thresholds = markdown_table(
        (
            "Tolerated rate",
            "Changes: highest alarm rate",
            "Changes: recall",
            "Trees: human lines flagged",
            "Trees: AI lines flagged",
        ),
        (
            (
                f"{t.tolerated:.1%}",
                *map(share, (t.false_alarms, t.recall, t.tree_false_alarms, t.tree_recall)),
            )
            for t in header.thresholds
        ),
    )
    _write(
        path,
        f"""\
# Model {header.id}

Model format {header.format}, features version {header.features}, seed {seed}. The file holds
numbers only: hashed features, their weights, trees and thresholds.

## Data

{len(commits):,} commits of {owners:,} owners, in {", ".join(header.families)}.
Labels follow from commit metadata by rule, and nobody read the commits. `ai` names a coding agent.
Human commits are taken as they came: `human` predates June 2022, `recent` runs to the end of 2023,
and `modern` is from 2024 and 2025 in projects that ban AI contributions. Two more kinds are
trained on, and left out of all figures: `unverified` commits of 2024 count as human, and `presumed`
ones, undeclared but worded like an agent's, as AI.

{labels}
## Method

{len(data.keys):,} features that {data.min_owners} or more owners use feed logistic regressions and
log-odds bins. CatBoost corrects the joint regression, and a further regression pools the groups of
a change, and of each of its parts. The regressions and trees that scored an owner's commits below
were fitted without that owner ({data.fold_count} folds); pooling and thresholds were fitted on
those scores.

## Thresholds

Each holds for the three kinds of human commit with their messages, and for short, diluted and
joined changes; the rate shown is the highest among them. Recall is by the code alone. Tree rates
are shares of lines.

{thresholds}
## Errors out of fold

{_COLUMNS}

{describe(outcomes)}""",
    )


def add_evaluation(path: Path, evaluation: str) -> None:
    """Replaces the evaluation that the card already has."""
    card = decode(path.read_bytes()).partition(_EVALUATION)[0].rstrip()
    _write(path, f"{card}\n\n{_EVALUATION}\n{evaluation}")


def _write(path: Path, text: str) -> None:
    with replacing(path) as stream:
        stream.write(text.encode())
