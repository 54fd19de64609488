"""DetectGPT4Code and `fast` on CodeChef solutions by GPT-4 and by people."""

import argparse
import random
import time
from functools import partial
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from sklearn.metrics import roc_auc_score

from codeaudit.core.findings import Passage
from codeaudit.detection.curvature.measure import measure, variants
from codeaudit.detection.curvature.settings import CurvatureSettings
from codeaudit.plumbing.text import decode
from experiments.tables import SEPARATION, separation, show, with_interval
from experiments.token_scores import FAST, GAMMAS, PERTURB, curvature, remembered

_SWEEP_REFILLS = 4
_TIMED = 2
_LARGER = "HuggingFaceTB/SmolLM2-360M"


def read_solutions(folder: Path) -> list[Passage]:
    """GPT-4's (`0_`) and a person's (`1_`) in turns, each pair for one problem."""
    paths = {path.name: path for path in folder.rglob("[01]_*.py")}
    names = sorted(name[2:] for name in paths if name[0] == "0" and f"1{name[1:]}" in paths)
    if not names:
        raise SystemExit(f"{folder} holds no pairs of 0_*.py and 1_*.py")
    random.Random(0).shuffle(names)
    texts = (decode(paths[f"{side}_{name}"].read_bytes()) for name in names for side in "01")
    # Blank lines at either end tell how a solution was collected, not who wrote it.
    return [Passage("", text.strip() + "\n") for text in texts]


def labels(count: int) -> list[bool]:
    return [at % 2 == 0 for at in range(count)]


def row(
    name: str, passages: list[Passage], settings: CurvatureSettings, refills: int | None = None
) -> list[str]:
    values = [curvature(passage, settings, refills) for passage in passages]
    return [name, *separation(labels(len(values)), values)]


def revise(passages: list[Passage], lines: int) -> list[Passage]:
    """The paper's attack: a model refills some lines of each AI solution."""
    attack = replace(PERTURB, masked_lines=lines, perturbations=1, seed=1)

    def revised(passage: Passage) -> Passage:
        code = remembered(lambda: variants(passage, attack)[1].code, "revise", lines, passage)
        return Passage("", code)

    pairs = zip(passages, labels(len(passages)), strict=True)
    return [revised(passage) if is_ai else passage for passage, is_ai in pairs]


def seconds(passages: list[Passage], settings: CurvatureSettings) -> float:
    """Processor time for one passage, with the model already loaded."""
    measure(passages[0], FAST)
    start = time.process_time()
    for passage in passages:
        measure(passage, settings)
    return (time.process_time() - start) / len(passages)


def compare_modes(few: list[Passage], many: list[Passage]) -> None:
    rows = [
        row("perturb", few, PERTURB),
        row("fast, same solutions", few, FAST),
        row("fast, gamma 0.5, same solutions", few, replace(FAST, gamma=0.5)),
        row("fast, SmolLM2-360M, same solutions", few, CurvatureSettings.of("fast", _LARGER)),
        row("fast", many, FAST),
    ]
    show(("Mode", *SEPARATION), rows)
    lead = with_interval(
        lambda is_ai, both: roc_auc_score(is_ai, both[:, 0]) - roc_auc_score(is_ai, both[:, 1]),
        np.array(labels(len(few))),
        np.array([[curvature(passage, mode) for mode in (FAST, PERTURB)] for passage in few]),
    )
    timed = few[:_TIMED]
    fast, perturb = (
        remembered(partial(seconds, timed, mode), "seconds", mode.method, timed)
        for mode in (FAST, PERTURB)
    )
    print(f"AUROC of fast less that of perturb: {lead}.")
    print(f"Seconds a solution: fast {fast:.2f}, perturb {perturb:.1f}: 1/{perturb / fast:.0f}.\n")


def sweep(few: list[Passage], fewer: list[Passage], many: list[Passage]) -> None:
    cheap = replace(PERTURB, perturbations=_SWEEP_REFILLS)
    rows = [row(f"perturb, gamma {g:g}", few, replace(PERTURB, gamma=g)) for g in GAMMAS]
    rows += [row(f"perturb, N {count}", few, PERTURB, count) for count in (2, 4, 8)]
    for lines in (2, 4, 8, 12):
        settings = PERTURB if lines == PERTURB.masked_lines else replace(cheap, masked_lines=lines)
        rows.append(row(f"perturb, N {_SWEEP_REFILLS}, m {lines}", fewer, settings, _SWEEP_REFILLS))
    rows += [row(f"fast, gamma {g:g}", many, replace(FAST, gamma=g)) for g in GAMMAS]
    show(("Setting", *SEPARATION), rows)


def attack(few: list[Passage], fewer: list[Passage]) -> None:
    cheap = replace(PERTURB, perturbations=_SWEEP_REFILLS)
    rows = [row("fast, none", few, FAST)]
    rows += [row(f"fast, {lines} lines", revise(few, lines), FAST) for lines in (2, 4)]
    rows.append(row(f"perturb, N {_SWEEP_REFILLS}, none", fewer, PERTURB, _SWEEP_REFILLS))
    values = [
        curvature(passage, PERTURB if passage in fewer else cheap, _SWEEP_REFILLS)
        for passage in revise(fewer, 4)
    ]
    rows.append([f"perturb, N {_SWEEP_REFILLS}, 4 lines", *separation(labels(len(fewer)), values)])
    show(("Mode, revision", *SEPARATION), rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="data/whodunit of mahirlabibdihan/LLMSniffer")
    parser.add_argument("--fast", type=int, default=200, help="pairs for fast")
    parser.add_argument("--perturb", type=int, default=30, help="pairs for perturb")
    parser.add_argument("--sweep", type=int, default=12, help="pairs for each further m")
    arguments = parser.parse_args()
    solutions = read_solutions(arguments.folder)
    many, few, fewer = (
        solutions[: 2 * pairs] for pairs in (arguments.fast, arguments.perturb, arguments.sweep)
    )
    compare_modes(few, many)
    sweep(few, fewer, many)
    attack(few, fewer)


if __name__ == "__main__":
    main()
