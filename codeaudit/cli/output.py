"""Send a report to standard output and to files, and show progress on standard error."""

import io
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from msgspec import Struct

from codeaudit.cli.failure import POLICY_FAILS, complain
from codeaudit.core.errors import CodeauditError
from codeaudit.git.outputs import write_output
from codeaudit.plumbing.progress import Step
from codeaudit.report import render, write_report

if TYPE_CHECKING:
    from codeaudit.core.results import Report


class Outputs(Struct, frozen=True):
    format: str = "terminal"
    files: tuple[tuple[str, Path], ...] = ()

    def includes(self, format_name: str) -> bool:
        return format_name in (self.format, *(name for name, _ in self.files))

    @property
    def are_summaries(self) -> bool:
        """Of an audit or a history, these formats show no reasons for the findings."""
        return {self.format, *(name for name, _ in self.files)} <= {"terminal", "csv"}


def emit(report: "Report", outputs: Outputs) -> None:
    write_files(report, outputs.files)
    show(report, outputs.format)
    conclude(report)


def write_files(report: "Report", files: Iterable[tuple[str, Path]]) -> None:
    for format_name, path in files:
        write_output(path, render(report, format_name))


def text_output() -> TextIO:
    """Return standard output, in UTF-8 under any locale."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    return sys.stdout


def show(report: "Report", format_name: str) -> None:
    write_report(report, format_name, text_output())
    sys.stdout.flush()


def conclude(report: "Report", prefix: str = "") -> None:
    """Fail if a change could not be scanned, or else if the policy does not hold."""
    if failed := [change for change in report.changes if change.error]:
        others = f" (and {len(failed) - 1} more could not be scanned)" if len(failed) > 1 else ""
        raise CodeauditError(f"{failed[0].description}: {failed[0].error}{others}")
    if report.violations:
        from codeaudit.report.wording import rejection

        for line in rejection(report):
            complain(line, prefix)
        sys.exit(POLICY_FAILS)


def progress_bar(steps: Iterable[Step], total: int, description: str) -> Iterable[Step]:
    if total < 2 or not sys.stderr.isatty():
        return steps
    from rich.console import Console
    from rich.progress import track

    # No refresh thread: workers are forked while the bar is up.
    console = Console(stderr=True)
    return track(steps, description, total, auto_refresh=False, console=console, transient=True)
