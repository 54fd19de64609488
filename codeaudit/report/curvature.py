"""The groups whose curvature was measured, as every format lists them."""

from collections.abc import Iterator

from codeaudit.core.findings import (
    Curvature,
    Group,
)
from codeaudit.core.results import (
    ChangeResult,
    Report,
    Scope,
)
from codeaudit.plumbing.phrases import line_ranges
from codeaudit.report.overview import place

COLUMNS = ("Group", "Lines", "Score", "Curvature", "Human percentile")


def measured(report: Report) -> Iterator[tuple[ChangeResult, Group, Curvature]]:
    for change in report.changes:
        yield from ((change, group, group.curvature) for group in change.groups if group.curvature)


def curvature_rows(report: Report) -> list[tuple[str, ...]]:
    """The most like a model's writing first."""
    return [
        (
            place(report, change, group.path)
            + (f" in {change.commit:.12}" if report.scope is Scope.COMMITS else ""),
            line_ranges(group.ranges),
            f"{group.score:.2f}",
            f"{curvature.value:+.2f}",
            "-" if curvature.percentile is None else str(curvature.percentile),
        )
        for change, group, curvature in sorted(measured(report), key=lambda its: -its[2].value)
    ]


def curvature_lines(report: Report) -> list[str]:
    """For the formats that have no tables."""
    return [
        f"Curvature of {name}, lines {lines}: {value}, human percentile {percentile}."
        for name, lines, _, value, percentile in curvature_rows(report)
    ]
