"""The model card: what a model was trained on, how, and how often it errs."""

from collections.abc import Sequence
from pathlib import Path

from codeaudit.detection.header import Header
from codeaudit.plumbing.files import replacing
from codeaudit.plumbing.text import decode
from codeaudit.training.dataset import Dataset
from codeaudit.training.figures import describe, markdown_table, share
from codeaudit.training.outcomes import Outcome

_EVALUATION = "## Errors on test owners\n"
_COLUMNS = """\
*Recall at 1%* is the share of AI changes that outscore 99% of the `human` ones. *Recall* and
*alarms* are the shares flagged with default settings."""


def write_card(
    path: Path, header: Header, data: Dataset, outcomes: Sequence[Outcome], seed: int
) -> None:
    commits = data.commits
    owners = len({row.owner for row in commits})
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
Labels follow from commit metadata by rule, and nobody read the commits: `ai` names a coding agent,
`human` predates June 2022, and `modern` is recent code from projects that ban AI contributions.

## Method

{len(data.keys):,} features that {data.min_owners} or more owners use feed logistic regressions and
log-odds bins. CatBoost corrects the joint regression, and a further regression pools the groups of
a change. The regressions and trees that scored an owner's commits below were fitted without that
owner ({data.fold_count} folds); pooling and thresholds were fitted on those scores.

## Thresholds

Each holds for old and recent human commits, short changes and joined commits alike; the rate shown
is the highest among them. Tree rates are shares of lines.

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
