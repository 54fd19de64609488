"""What an audit finds in maintained trees of owners that the model never saw.

    python benchmarks/audit_origins.py 'clones/{owner}/{name}' [OWNER/NAME ...]

The clones need their whole history. Without names, the sample below is used.
"""

import statistics
import sys
import tempfile
from pathlib import Path

from measuring import audit_report

from codeaudit.audit.estimate import estimate_share, line_rates
from codeaudit.core.shares import Lines
from codeaudit.detection.header import ModelFile
from codeaudit.git.repository import Repository

# These are small and medium test repositories in five languages, chosen before any was audited.
WITH_AGENTS = (
    "pypa/setuptools-scm",
    "redis-rs/redis-rs",
    "sqldef/sqldef",
    "tomdesair/tus-java-server",
    "workos/workos-node",
)
BANNING_AI = ("borgmatic-collective/borgmatic", "sciactive/nephele", "teamtype/teamtype")
CUT_OFF = "2021-06-29"


def audit_at(clone, cache, before=None):
    """Return the groups of the default branch's tree, as it stood before a day."""
    limit = [f"--before={before}T00:00Z"] if before else []
    commit = Repository(clone).text("rev-list", "--first-parent", "-1", *limit, "HEAD")
    report = audit_report(clone, f"--rev={commit}", "--jobs=1", cache=cache) if commit else None
    return report["changes"][0]["groups"] if report else []


def count(groups):
    """Return the flagged lines, declared or not, and all lines."""
    return sum(g["lines"] for g in groups if g["flagged"]), sum(g["lines"] for g in groups)


def written(groups, start, end):
    dated = (g for g in groups if g["origin"] and g["status"] != "declared")
    return [group for group in dated if start <= group["origin"]["date"] < end]


def estimate_error(groups):
    """Mix a tree's declared lines, as if they were not, with its lines from before agents."""
    found, ai = count([group for group in groups if group["status"] == "declared"])
    alarms, human = count(written(groups, CUT_OFF, "2024"))
    rates = line_rates(ModelFile.at().header.thresholds_at(0.01), ai + human, 0)
    lines = Lines(inferred=found + alarms, no_signal=ai + human - found - alarms)
    share, low, high = estimate_share(lines, 0, rates)
    return f"true {lines.share(ai):.0%}, estimate {share:.0%} ({low:.0%} to {high:.0%})"


def main(pattern, *names):
    figures = {}

    def note(name, figure, groups):
        flagged, lines = count(groups)
        if lines:
            figures.setdefault(figure, []).append((flagged, lines))
            print(f"{name}: {figure}: {flagged / lines:.2%} of {lines:,} lines", flush=True)

    for name in names or (*WITH_AGENTS, *BANNING_AI):
        clone = Path(pattern.format(owner=name.split("/")[0], name=name.split("/")[1]))
        with tempfile.TemporaryDirectory() as cache:
            latest = audit_at(clone, cache, "2026-01-01" if name in BANNING_AI else None)
            if name in BANNING_AI:
                note(name, "inferred at the end of 2025, where AI is banned", latest)
            else:
                note(name, "declared lines found", [g for g in latest if g["status"] == "declared"])
                print(f"{name}: {estimate_error(latest)}")
            note(name, "inferred among lines older than assistants", written(latest, "", CUT_OFF))
            note(name, "inferred among later lines up to 2023", written(latest, CUT_OFF, "2024"))
            note(name, "inferred at the end of 2023", audit_at(clone, cache, "2024-01-01"))
    print(f"\nmodel {ModelFile.at().header.id}")
    for figure, counts in sorted(figures.items()):
        shares = [flagged / lines for flagged, lines in counts]
        flagged, lines = map(sum, zip(*counts, strict=True))
        print(
            f"{figure}: mean {statistics.fmean(shares):.2%} over {len(shares)} repositories "
            f"({min(shares):.2%} to {max(shares):.2%}); "
            f"{flagged / lines:.2%} of all {lines:,} lines"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
