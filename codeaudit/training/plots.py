"""ROC and calibration plots."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from sklearn.metrics import roc_curve

from codeaudit.plumbing.files import replacing
from codeaudit.training.outcomes import AS_COMMITTED, Outcome, labelled, reliability, scores
from codeaudit.training.table import TODAY

_COLOURS = 10


def write_plots(outcomes: Sequence[Outcome], path: Path) -> None:
    committed = [outcome for outcome in outcomes if outcome.scenario == AS_COMMITTED]
    figure = Figure(figsize=(10, 4.2), layout="constrained")
    roc, calibration = figure.subplots(1, 2)
    for language in sorted({outcome.row.language for outcome in committed}):
        its = [o for o in committed if o.row.language == language]
        its = labelled(its, "ai") + (labelled(its, *TODAY) or labelled(its, "human"))
        roc_style = "-" if len(roc.lines) < _COLOURS else "--"
        is_ai = [outcome.row.label == "ai" for outcome in its]
        if any(is_ai) and not all(is_ai):
            alarms, recall, _ = roc_curve(is_ai, scores(its))
            roc.step(alarms, recall, where="post", label=language, linestyle=roc_style)
    roc.axvline(0.01, color="grey", linestyle=":", label="1%")
    roc.set(title="ROC", xlabel="human commits that alarm", ylabel="AI commits found")
    roc.set(xscale="log", xlim=(0.001, 1), ylim=(0, 1))
    roc.xaxis.set_major_formatter(PercentFormatter(1, decimals=1))
    roc.yaxis.set_major_formatter(PercentFormatter(1))
    roc.legend(loc="lower right", ncols=2)

    bands = reliability(committed)
    calibration.plot((0, 1), (0, 1), color="grey", linestyle=":")
    calibration.plot([band[0] for band in bands], [band[1] for band in bands], marker="o")
    calibration.set(title="Calibration, classes weighed equally", xlabel="score")
    calibration.set(ylabel="share of changes that are AI")
    with replacing(path) as stream:
        figure.savefig(stream, format="png", dpi=90)
