"""One module a format, each with `write(report, stream)`."""

import importlib
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from codeaudit.core.results import Report

FORMATS = ("terminal", "json", "sarif", "markdown", "github", "gitlab", "html", "csv")


def write_report(report: "Report", format_name: str, stream: TextIO) -> None:
    importlib.import_module(f"codeaudit.report.formats.{format_name}").write(report, stream)
