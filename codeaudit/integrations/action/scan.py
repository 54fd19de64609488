"""Judge the change behind an event, or on a schedule the whole tree."""

from dataclasses import replace
from pathlib import Path

from codeaudit.audit.fleet import AuditOptions, run_audit
from codeaudit.config.settings import Request
from codeaudit.config.setup import target_rules
from codeaudit.core.results import Report
from codeaudit.engine.scan import scan_change
from codeaudit.git.repository import Repository
from codeaudit.git.revisions import resolve
from codeaudit.integrations.action import pulls
from codeaudit.integrations.action.api import ApiError
from codeaudit.integrations.action.events import event_span
from codeaudit.integrations.action.fetching import Origin
from codeaudit.integrations.action.inputs import Run


def scan_event(run: Run, request: Request) -> Report:
    origin = Origin(Repository(), run)
    if run.event_name in ("schedule", "workflow_dispatch"):
        return _audit(run, origin, request)
    span, target = event_span(run, origin)
    origin.fetch_notes()
    notices = []
    try:
        pull = pulls.find_pull(run)
    except ApiError as error:
        pull = None
        notices.append(f"The pull request's labels and text could not be read: {error}.")
    declared, overruled = tuple(pulls.declarations(run, pull)), pulls.overrule(run, pull)
    if not overruled and pulls.has_label(pull, run.overrule_label):
        notices.append(
            f"The label {run.overrule_label} predates this run: set it again to overrule."
        )

    # Opened anew, as fetching may have ended its shallowness.
    repository = Repository()
    request = replace(request, declared=declared, overruled=overruled)
    rules = target_rules(repository, request, target, [span.head])
    report = scan_change(repository, span, rules)
    report.notices += notices
    report.how_to_overrule = "tell a maintainer"
    if pull and run.overrule_label:
        report.how_to_overrule = (
            f"a maintainer can overrule this with the label {run.overrule_label}"
        )
    if pull and run.declare_checkbox:
        report.how_to_declare = f"put '- [x] {run.declare_checkbox}' in the pull request's text"
    return report


def _audit(run: Run, origin: Origin, request: Request) -> Report:
    head = resolve(origin.repository, "HEAD")
    # Any commit may have declared a line that is still there.
    origin.deepen([head], until=lambda: False)
    origin.fetch_notes()
    options = AuditOptions(head, Path(run.baseline) if run.baseline else None)
    return run_audit(["."], request, options)
