"""One page that holds its own data, styles and scripts, and loads nothing."""

import base64
import hashlib
from collections.abc import Iterator
from importlib.resources import files
from typing import Any, TextIO

import jinja2
from plotly.offline import get_plotlyjs

from codeaudit import __version__
from codeaudit.core.findings import (
    NO_PROOF,
    Group,
)
from codeaudit.core.results import (
    Report,
    Scope,
)
from codeaudit.core.shares import total
from codeaudit.plumbing.phrases import false_alarms, percent, strength
from codeaudit.report import wording
from codeaudit.report.curvature import COLUMNS, curvature_rows
from codeaudit.report.overview import overview, place, review_queue, trend

_PAGE = files("codeaudit.report") / "page"
_SCRIPTS = ("data.js", "charts.js", "tables.js", "source.js", "main.js")


def write(report: Report, stream: TextIO) -> None:
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {
        "percent": percent,
        "printable": wording.printable,
        "number": "{:,}".format,
    }
    scripts = [get_plotlyjs(), "\n".join(map(_asset, _SCRIPTS))]
    listed = list(_files(report))
    template = environment.from_string(_asset("page.html"))
    stream.write(
        template.render(
            report=report,
            version=__version__,
            subject=wording.subject(report),
            headline=wording.headline(report),
            audit=overview(report.changes) if report.scope is Scope.TREES else None,
            lines=total(file["lines"] for file in listed),
            problems=[*wording.failures(report), *wording.rejection(report)],
            notices=wording.notices(report),
            skipped=wording.skipped_lines(report),
            curvature_columns=COLUMNS,
            curvature_rows=curvature_rows(report),
            no_proof=NO_PROOF,
            false_alarms=false_alarms(report.rates),
            data={"files": listed, "trend": trend(report)},
            style=_asset("page.css"),
            scripts=scripts,
            script_hashes=map(_hash, scripts),
        )
    )


def _asset(name: str) -> str:
    return (_PAGE / name).read_text(encoding="utf-8")


def _hash(script: str) -> str:
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()


def _files(report: Report) -> Iterator[dict[str, Any]]:
    queue = {(id(c), r.path): (rank, r) for rank, (c, r) in enumerate(review_queue(report))}
    for change in report.changes:
        groups, skipped = change.groups_by_path, {file.path: file.reason for file in change.skipped}
        sources = change.summary.sources if change.summary else {}
        for path, file in change.files.items():
            rank, review = queue.get((id(change), path), (0, None))
            source = sources.get(path)
            yield {
                "path": wording.printable(place(report, change, path)),
                "repository": wording.printable(change.repository),
                "commit": change.commit if report.scope is Scope.COMMITS else None,
                "language": file.language or "other",
                "owners": list(map(wording.printable, file.owners)),
                "lines": file.lines,
                "skipped": skipped.get(path),
                "rank": rank,
                "topics": [*review.topics, *["test"] * review.is_test] if review else [],
                "declared": file.declared,
                "groups": [_group(group, source is None) for group in groups.get(path, ())],
                "source": source,
                "strength": strength(change.rarity, change.tipped_by),
            }


def _group(group: Group, with_excerpt: bool) -> list[Any]:
    """A list, as names would make up most of a large page."""
    row: list[Any] = [group.ranges, round(group.score, 2), group.status]
    if evidence := group.evidence:
        row.append(evidence.reasons)
        if with_excerpt:
            row += [evidence.region[0], evidence.excerpt]
    return row
