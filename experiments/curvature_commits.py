"""Both modes beside the ensemble on groups of real commits, and whether curvature adds to it."""

from functools import partial

import numpy as np
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict

from codeaudit.core.changes import Change
from codeaudit.detection.curvature.settings import CurvatureSettings
from codeaudit.detection.detector import Detector
from codeaudit.detection.header import ModelFile
from codeaudit.detection.lexicon import Reals
from codeaudit.training.dataset import Mask
from codeaudit.training.published.runs import recall_at
from experiments.commit_groups import TEST, TRAINING, Sample, commit_parser, sample_groups
from experiments.tables import SEPARATION, Figure, separation, show, with_interval
from experiments.token_scores import FAST, PERTURB, measured

_FIGURES: dict[str, Figure] = {
    "AUROC": roc_auc_score,
    "recall at 1%": partial(recall_at, 0.01),
    "recall at 10%": partial(recall_at, 0.1),
}


def ensemble_logits(samples: list[Sample], detector: Detector) -> Reals:
    results = detector.assess([Change([sample.file]) for sample in samples], with_evidence=False)
    scores = [
        next(group.score for group in result.groups if group.ranges == sample.ranges)
        for sample, result in zip(samples, results, strict=True)
    ]
    return np.asarray(logit(np.clip(scores, 1e-9, 1 - 1e-9)))


def gain(figure: Figure, is_ai: Mask, both: Reals) -> float:
    return figure(is_ai, both[:, 1]) - figure(is_ai, both[:, 0])


def added_value(samples: list[Sample], ensemble: Reals, fast: Reals) -> str:
    """From regressions with and without curvature, each scoring owners that it did not see."""
    is_ai, owners = np.array([s.is_ai for s in samples]), [s.row.owner for s in samples]
    folds = list(GroupKFold(5).split(is_ai, groups=owners))
    predict = partial(cross_val_predict, LogisticRegression(), cv=folds, method="decision_function")
    both = np.column_stack(
        [predict(np.column_stack(columns), is_ai) for columns in ([ensemble], [ensemble, fast])]
    )
    return ", ".join(
        f"{name} by {with_interval(partial(gain, figure), is_ai, both, owners)}"
        for name, figure in _FIGURES.items()
    )


def values(samples: list[Sample], settings: CurvatureSettings) -> Reals:
    return np.array([measured(sample.passage, settings) for sample in samples])


def main() -> None:
    parser = commit_parser(__doc__)
    parser.add_argument("--fast", type=int, default=100, help="groups of each label")
    parser.add_argument("--perturb", type=int, default=20, help="groups of each label")
    arguments = parser.parse_args()
    many = sample_groups(TEST, arguments.clones, ("ai", "human"), arguments.fast)
    # Nothing is fitted for `perturb`, and these groups also give its human percentiles.
    few = sample_groups(TRAINING, arguments.clones, ("ai", "human"), arguments.perturb)
    detector = Detector.of(ModelFile.at())
    ensemble, fast = ensemble_logits(many, detector), values(many, FAST)
    trials = [
        (f"ensemble {detector.model.header.id}", "test", many, ensemble),
        ("fast", "test", many, fast),
        ("fast", "training", few, values(few, FAST)),
        ("perturb", "training", few, values(few, PERTURB)),
    ]
    rows = (
        [name, side, *separation([s.is_ai for s in its], scores, [s.row.owner for s in its])]
        for name, side, its, scores in trials
    )
    show(("Score", "Owners", *SEPARATION), rows)
    print(f"Adding fast to the ensemble changes {added_value(many, ensemble, fast)}.")


if __name__ == "__main__":
    main()
