"""From a report to text. Nothing here knows any rule."""

import importlib
import io
from pathlib import Path
from typing import TextIO

from codeaudit.core.errors import CodeauditError
from codeaudit.core.results import Report
from codeaudit.plumbing.files import module_names

FORMATS = tuple(module_names(Path(__file__).with_name("formats")))


def write_report(report: Report, format_name: str, stream: TextIO) -> None:
    if format_name not in FORMATS:
        raise CodeauditError(f"'{format_name}' is not one of {', '.join(FORMATS)}")
    importlib.import_module(f"codeaudit.report.formats.{format_name}").write(report, stream)


def render(report: Report, format_name: str = "json") -> str:
    write_report(report, format_name, text := io.StringIO())
    return text.getvalue()
