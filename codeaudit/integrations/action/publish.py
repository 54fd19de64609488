"""Hand a report to the runner, and to the pull request."""

import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from codeaudit.core.results import Report, Verdict
from codeaudit.integrations.action.api import ApiError, call, pages
from codeaudit.integrations.action.comment import comment_text
from codeaudit.integrations.action.inputs import Run
from codeaudit.integrations.action.labels import PUSH_ACTIONS, add_label, has_label, remove_label
from codeaudit.integrations.action.upload import prepare_upload
from codeaudit.plumbing.json_values import dig
from codeaudit.report import write_report

_GITEA_ACTIONS = -2
_MARKER = "<!-- codeaudit report -->"


def report_files(run: Run) -> dict[str, Path]:
    """Outside the checkout, where the change could have left a link of the same name."""
    folder = Path(tempfile.mkdtemp(prefix="codeaudit-", dir=run.temp))
    return {name: folder / f"codeaudit.{name}" for name in ("sarif", "json")}


def write_summary(run: Run, report: Report) -> None:
    with run.summary_file.open("a", encoding="utf-8") as stream:
        write_report(report, "markdown", stream)


def write_outputs(run: Run, report: Report, files: dict[str, Path]) -> None:
    """No value holds text from the change, so none can add a line of its own."""
    (change,) = report.changes
    outputs = {
        "verdict": change.verdict,
        "findings": len(change.findings),
        "declared": str(bool(change.declarations)).lower(),
        "passed": str(not report.violations).lower(),
        **{f"{name}-file": path for name, path in files.items()},
        **prepare_upload(run, report, files["sarif"].parent),
    }
    with run.output_file.open("a", encoding="utf-8") as stream:
        stream.writelines(f"{name}={value}\n" for name, value in outputs.items())


def update_pull_request(run: Run, report: Report) -> Iterator[str]:
    """Yields what could not be done: a fork's token may write nothing."""
    if not run.is_pull_request:
        return
    for update, what in ((_comment, "comment"), (_label, "labels")):
        try:
            update(run, report)
        except ApiError as error:
            yield f"The {what} could not be updated: {error}."


def _concerns_ai(report: Report) -> bool:
    return report.changes[0].verdict in (Verdict.LIKELY_AI, Verdict.DECLARED)


def _comment(run: Run, report: Report) -> None:
    if not run.comment:
        return
    body = {"body": f"{_MARKER}\n{comment_text(report)}"}
    comments = f"issues/{run.pull_number}/comments"
    marked = (c for c in pages(run, comments) if str(dig(c, "body")).startswith(_MARKER))
    if ours := next((comment for comment in marked if _is_ours(run, comment)), None):
        call(run, "PATCH", f"issues/comments/{ours['id']}", body)
    elif report.violations or (_concerns_ai(report) and not report.changes[0].is_exempt):
        call(run, "POST", comments, body)


def _is_ours(run: Run, comment: object) -> bool:
    """Anyone can post the marker, and could then rewrite a report placed in their comment."""
    if dig(comment, "user", "type") == "Bot" or dig(comment, "user", "id") == _GITEA_ACTIONS:
        return True
    with suppress(ApiError):
        return dig(comment, "user", "login") == dig(call(run, "GET", "/user"), "login")
    return False


def _label(run: Run, report: Report) -> None:
    if run.event.get("action") in PUSH_ACTIONS:
        remove_label(run, run.overrule_label)
    if not _concerns_ai(report):
        remove_label(run, run.label)
    elif run.label and not has_label(run.event["pull_request"], run.label):
        add_label(run, run.label)
