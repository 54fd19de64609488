"""The Python API: what `codeaudit scan` and `codeaudit audit` do, without printing or exiting."""

import io
from collections.abc import Sequence
from pathlib import Path

from codeaudit.audit.fleet import AuditOptions, run_audit
from codeaudit.config.policy import FailOn
from codeaudit.config.settings import Request, Settings
from codeaudit.config.setup import choose_rules
from codeaudit.core.errors import CodeauditError
from codeaudit.core.results import ChangeResult, Group, Report, Status, Verdict
from codeaudit.detection.curvature.settings import CurvatureSettings
from codeaudit.engine.curvature import add_curvature
from codeaudit.engine.scan import choose_span, scan_change
from codeaudit.git.repository import Repository
from codeaudit.report import FORMATS, write_report

__all__ = [
    "AuditOptions",
    "ChangeResult",
    "CodeauditError",
    "CurvatureSettings",
    "FailOn",
    "Group",
    "Report",
    "Request",
    "Settings",
    "Status",
    "Verdict",
    "audit",
    "render",
    "scan",
]


def scan(
    directory: Path | str = ".",
    revisions: str | None = None,
    *,
    staged: bool = False,
    paths: Sequence[str] = (),
    request: Request | None = None,
) -> Report:
    """Judge one change. Raises `CodeauditError` where the command would exit with 2."""
    repository = Repository(directory)
    span = choose_span(repository, revisions, staged)
    rules = choose_rules(repository, request or Request(), span.target, [span.head])
    return add_curvature(scan_change(repository, span, rules, paths), rules.settings)


def audit(
    *targets: Path | str, request: Request | None = None, options: AuditOptions | None = None
) -> Report:
    """Audit paths and URLs. One that fails has an `error` in its result, and stops nothing."""
    locations = [str(target) for target in targets or (".",)]
    request = request or Request()
    return add_curvature(run_audit(locations, request, options or AuditOptions()), request.settings)


def render(report: Report, format_name: str = "json") -> str:
    if format_name not in FORMATS:
        raise CodeauditError(f"'{format_name}' is not one of {', '.join(FORMATS)}")
    write_report(report, format_name, text := io.StringIO())
    return text.getvalue()
