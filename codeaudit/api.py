"""The Python API: what `codeaudit scan` and `codeaudit audit` do, without printing or exiting."""

from pathlib import Path

from codeaudit.audit.fleet import AuditOptions, run_audit
from codeaudit.config.schema import FailOn, Request, Settings
from codeaudit.core.errors import CodeauditError
from codeaudit.core.findings import Finding, Group, Status
from codeaudit.core.results import ChangeResult, Report, Verdict
from codeaudit.detection.curvature.settings import CurvatureSettings
from codeaudit.engine.scan import scan
from codeaudit.report import render

__all__ = [
    "AuditOptions",
    "ChangeResult",
    "CodeauditError",
    "CurvatureSettings",
    "FailOn",
    "Finding",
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


def audit(
    *targets: Path | str, request: Request | None = None, options: AuditOptions | None = None
) -> Report:
    """Audit paths and URLs. One that fails has an `error` in its result, and stops nothing."""
    locations = [str(target) for target in targets or (".",)]
    return run_audit(locations, request or Request(), options or AuditOptions())
