"""Prepare what upload-sarif sends to code scanning."""

import json
from pathlib import Path

from codeaudit.core.results import Report, Scope
from codeaudit.git.excerpt import check_out_excerpt
from codeaudit.git.repository import Repository
from codeaudit.integrations.action.inputs import Run
from codeaudit.plumbing.files import write_file
from codeaudit.report import render


def prepare_upload(run: Run, report: Report, folder: Path) -> dict[str, object]:
    """Return the step's outputs that the upload needs.

    A push uploads nothing: its results would close the alerts of the push before it.
    """
    (change,) = report.changes
    is_wanted = run.is_pull_request or report.scope is Scope.TREES
    if not (run.upload_sarif and run.is_github and is_wanted and change.commit):
        return {"upload": "false"}
    repository, document = Repository(), json.loads(render(report, "sarif"))
    outputs: dict[str, object] = {"upload": "true", "upload-checkout": repository.root}
    if run.is_pull_request:
        # GitHub compares each category of the default branch, and complains of one that is absent.
        no_audit = Report(Scope.TREES, report.model, report.rates, [])
        document["runs"] += json.loads(render(no_audit, "sarif"))["runs"]
        # Lines are numbered as in the head. The upload takes the commit and the lines' hashes from
        # a checkout, and the job's own is the trial merge.
        paths = {finding.path for finding in change.all_findings if finding.path}
        check_out_excerpt(repository, change.commit, paths, head := folder / "head")
        ref = f"refs/pull/{run.pull_number}/head"
        outputs |= {"upload-checkout": head, "ref": ref, "sha": change.commit}
    write_file(file := folder / "upload.sarif", json.dumps(document))
    return outputs | {"upload-file": file}
