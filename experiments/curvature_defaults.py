"""Compare surrogates, gamma and context for `fast`, on groups of the training owners."""

from msgspec.structs import replace
from sklearn.metrics import roc_auc_score

from codeaudit.detection.curvature.settings import CurvatureSettings
from experiments.commit_groups import TRAINING, commit_parser, sample_groups
from experiments.tables import separation, show
from experiments.token_scores import GAMMAS, curvature

SURROGATES = ("HuggingFaceTB/SmolLM2-135M", "EleutherAI/pythia-160m", "HuggingFaceTB/SmolLM2-360M")


def main() -> None:
    parser = commit_parser(__doc__)
    parser.add_argument("--groups", type=int, default=80, help="of each label")
    parser.add_argument("--surrogates", nargs="+", default=SURROGATES)
    arguments = parser.parse_args()
    samples = sample_groups(TRAINING, arguments.clones, ("ai", "human"), arguments.groups)
    is_ai, owners = [s.is_ai for s in samples], [s.row.owner for s in samples]
    passages = [sample.passage for sample in samples]
    trials = [(name, "yes", passages) for name in arguments.surrogates]
    trials.insert(1, (arguments.surrogates[0], "no", [replace(p, context="") for p in passages]))
    rows = []
    for name, has_context, texts in trials:
        first, *others = (
            [curvature(text, CurvatureSettings.of("fast", name, gamma=gamma)) for text in texts]
            for gamma in GAMMAS
        )
        areas = (f"{roc_auc_score(is_ai, values):.2f}" for values in others)
        rows.append([name, has_context, *separation(is_ai, first, owners)[:2], *areas])
    show(("Surrogate", "Context", "AI / human", *(f"AUROC, gamma {g:g}" for g in GAMMAS)), rows)


if __name__ == "__main__":
    main()
