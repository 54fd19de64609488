"""Judge the change behind an event, or on a schedule the whole tree."""

from pathlib import Path

from msgspec.structs import replace

from codeaudit.audit.fleet import AuditOptions, run_audit
from codeaudit.config.schema import Request
from codeaudit.config.setup import target_setup
from codeaudit.core.results import Report
from codeaudit.engine.curvature import add_curvature
from codeaudit.engine.scan import scan_change
from codeaudit.git.remote import Remote
from codeaudit.git.repository import Repository
from codeaudit.git.revisions import resolve
from codeaudit.integrations.action import pulls
from codeaudit.integrations.action.api import ApiError
from codeaudit.integrations.action.events import event_span
from codeaudit.integrations.action.inputs import Run
from codeaudit.provenance.notes import NOTES_REF


def scan_event(run: Run, request: Request) -> Report:
    remote = Remote(Repository(), run.server_url, run.token)
    if run.event_name in ("schedule", "workflow_dispatch"):
        return _audit(run, remote, request)
    span, target = event_span(run, remote)
    remote.fetch_ref(NOTES_REF)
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

    request = replace(
        request, declared=declared, overruled=overruled, how_to_overrule="tell a maintainer"
    )
    if pull and run.overrule_label:
        how = f"a maintainer can overrule this with the label {run.overrule_label}"
        request = replace(request, how_to_overrule=how)
    if pull and run.declare_checkbox:
        how = f"put '- [x] {run.declare_checkbox}' in the pull request's text"
        request = replace(request, how_to_declare=how)
    # It is opened anew, as fetching may have ended its shallowness.
    repository = Repository()
    setup = target_setup(repository, request, target, [span.head])
    return add_curvature(
        scan_change(repository, span, setup).with_notices(*notices), setup.settings
    )


def _audit(run: Run, remote: Remote, request: Request) -> Report:
    head = resolve(remote.repository, "HEAD")
    # Any commit may have declared a line that is still there.
    remote.deepen([head], until=lambda: False)
    remote.fetch_ref(NOTES_REF)
    options = AuditOptions(head, Path(run.baseline) if run.baseline else None)
    return run_audit(["."], request, options)
