"""Measure default curvature on human-written groups, and write the table behind `percentile`."""

import json

import numpy as np

from codeaudit.detection.curvature.settings import TABLE
from experiments.commit_groups import TRAINING, commit_parser, sample_groups
from experiments.tables import show
from experiments.token_scores import FAST, PERTURB, measured

_PERCENTILES = (1, 5, 10, 25, 50, 75, 90, 95, 99)


def main() -> None:
    parser = commit_parser(__doc__)
    parser.add_argument("--fast", type=int, default=200, help="groups")
    parser.add_argument("--perturb", type=int, default=20, help="groups")
    arguments = parser.parse_args()
    table, rows = {}, []
    for settings, count in ((FAST, arguments.fast), (PERTURB, arguments.perturb)):
        samples = sample_groups(TRAINING, arguments.clones, ["human"], count)
        values = [measured(sample.passage, settings) for sample in samples]
        # Only those with two groups or more on either side.
        known = [its for its in _PERCENTILES if min(its, 100 - its) * len(values) >= 200]
        quantiles = np.percentile(values, known).round(3).tolist()
        table[settings.method] = {"percentiles": known, "values": quantiles}
        cells = {its: f"{value:.2f}" for its, value in zip(known, quantiles, strict=True)}
        rows.append([settings.mode, len(values), *(cells.get(its, "-") for its in _PERCENTILES)])
    lines = ",\n".join(f"  {json.dumps(name)}: {json.dumps(its)}" for name, its in table.items())
    TABLE.write_text(f"{{\n{lines}\n}}\n", encoding="utf-8")
    show(("Mode", "Groups", *(f"{its}%" for its in _PERCENTILES)), rows)


if __name__ == "__main__":
    main()
