"""One row a file, for spreadsheets."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TextIO

from codeaudit.core.findings import Group, Status
from codeaudit.core.results import (
    ChangeResult,
    Report,
)
from codeaudit.core.shares import Lines
from codeaudit.report.overview import finding_origins
from codeaudit.report.wording import (
    printable,
)

_COLUMNS = (
    *("repository", "commit", "month", "path", "language", "owners", *Lines._fields),
    *(
        "findings",
        "top_score",
        "top_curvature",
        "curvature_percentile",
        "topics",
        "skipped",
        "error",
        "before_ai",
        "agents",
        "finding_origins",
    ),
)
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")


def write(report: Report, stream: TextIO) -> None:
    # Quoted throughout, since some spreadsheets also split at semicolons.
    writer = csv.DictWriter(stream, _COLUMNS, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    for change in report.changes:
        origin = {"repository": change.repository, "commit": change.commit, "month": change.month}
        for row in _rows(change):
            writer.writerow({name: _cell(value) for name, value in (origin | row).items()})


def _rows(change: ChangeResult) -> Iterator[dict[str, object]]:
    if change.error:
        yield {"error": change.error}
    groups, skipped = change.groups_by_path, {file.path: file.reason for file in change.skipped}
    findings = Counter(finding.path for finding in change.findings)
    topics = {r.path: r.topics for r in change.summary.queue} if change.summary else {}
    for path, file in change.files.items():
        curvatures = (group.curvature for group in groups.get(path, ()) if group.curvature)
        top = max(curvatures, key=lambda curvature: curvature.value, default=None)
        yield {
            "path": path,
            "language": file.language,
            "owners": " ".join(file.owners),
            **file.lines._asdict(),
            "findings": findings[path],
            "top_score": max((group.score for group in groups.get(path, ())), default=None),
            "top_curvature": top and top.value,
            "curvature_percentile": top and top.percentile,
            "topics": " ".join(topics.get(path, ())),
            "skipped": skipped.get(path),
            "before_ai": file.before_ai,
            "agents": "; ".join(_agents(groups.get(path, ()))),
            "finding_origins": "; ".join(finding_origins(groups.get(path, ()))),
        }


def _agents(groups: Iterable[Group]) -> list[str]:
    lines: Counter[str] = Counter()
    for group in groups:
        if group.status is Status.DECLARED and (origin := group.origin) and origin.agent:
            lines[f"{origin.agent} ({origin.model})" if origin.model else origin.agent] += (
                group.lines
            )
    return [f"{name}: {number}" for name, number in lines.most_common()]


def _cell(value: object) -> object:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
