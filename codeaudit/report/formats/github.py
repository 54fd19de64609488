"""Annotations, as workflow commands for GitHub Actions."""

from typing import TextIO

from codeaudit.core.results import (
    Report,
)
from codeaudit.plumbing.phrases import count
from codeaudit.report.curvature import curvature_lines
from codeaudit.report.overview import placed_findings
from codeaudit.report.wording import (
    finding_message,
    headline,
    printable,
    rejection,
)

# GitHub shows this many annotations of one level for a step.
_MAX_ANNOTATIONS = 10
_MAX_MESSAGE = 4_000


def write(report: Report, stream: TextIO) -> None:
    findings = placed_findings(report)
    for _, finding, path, _ in findings[:_MAX_ANNOTATIONS]:
        first, last = finding.region
        stream.write(
            annotation("warning", finding_message(finding), file=path, line=first, endLine=last)
        )
    more = len(findings) - _MAX_ANNOTATIONS
    omitted = f" No room to annotate {count(more, 'weaker finding')}." if more > 0 else ""
    stream.write(annotation("notice", headline(report) + omitted))
    if lines := curvature_lines(report):
        stream.write(annotation("notice", " ".join(lines)))
    if report.violations:
        stream.write(annotation("error", " ".join(rejection(report))))


def annotation(level: str, message: str, **place: str | int) -> str:
    properties = ",".join(
        f"{name}={_escape(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in {**place, "title": "codeaudit"}.items()
    )
    return f"::{level} {properties}::{_escape(message[:_MAX_MESSAGE])}\n"


def _escape(text: str) -> str:
    return printable(text).replace("%", "%25")
