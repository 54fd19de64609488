"""The figures that both papers report."""

import numpy as np
from sklearn.metrics import f1_score, precision_score, roc_auc_score

from codeaudit.detection.lexicon import Reals
from codeaudit.training.dataset import Mask
from codeaudit.training.thresholds import cut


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
