"""SARIF 2.1.0, within the limits of GitHub code scanning."""

import json
import re
from dataclasses import asdict
from typing import Any, TextIO
from urllib.parse import quote

from codeaudit import __version__
from codeaudit.core.results import Report
from codeaudit.report.curvature import curvature_lines
from codeaudit.report.findings import RULE_ID, Finding, list_findings
from codeaudit.report.wording import NO_PROOF, count, failures, finding_message, notices, printable

# GitHub keeps this many results of a run.
MAX_RESULTS = 5_000
_MAX_NOTIFICATIONS = 1_000
_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_RULE = {
    "id": RULE_ID,
    "name": "UndeclaredAiCode",
    "shortDescription": {"text": "Likely AI-written code that was not declared"},
    "fullDescription": {
        "text": "These lines resemble code from AI coding agents, and nothing declares them so."
    },
    "help": {
        "text": f"{NO_PROOF} If an AI wrote these lines, declare it, for instance with an "
        "Assisted-by trailer in the commit message. If none did, tell a maintainer: a finding "
        "can be wrong."
    },
    "defaultConfiguration": {"level": "warning"},
    "properties": {"tags": ["provenance"]},
}


def write(report: Report, stream: TextIO) -> None:
    findings = list_findings(report)
    run = {
        "tool": {"driver": {"name": "codeaudit", "semanticVersion": __version__, "rules": [_RULE]}},
        # A later upload closes the alerts of its own category only.
        "automationDetails": {"id": f"codeaudit/{report.command}/"},
        "columnKind": "unicodeCodePoints",
        "invocations": [_invocation(report, len(findings[MAX_RESULTS:]))],
        "results": [_result(finding, report) for finding in findings[:MAX_RESULTS]],
        "properties": {"model": report.model},
    }
    stream.write(json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}) + "\n")


def _uri(path: str) -> str:
    return quote(path, errors="surrogateescape")


def _message(text: str) -> dict[str, str]:
    """In a SARIF message, brackets make a link and braces a placeholder."""
    escaped = re.sub(r"[\\\[\]]", r"\\\g<0>", printable(text))
    return {"text": re.sub(r"[{}]", r"\g<0>\g<0>", escaped)}


def _result(finding: Finding, report: Report) -> dict[str, Any]:
    change, group, evidence, fingerprint = finding
    first, last = evidence.region
    # A pull request shows a result only if its whole region lies in the diff.
    region = {
        "startLine": first,
        "startColumn": 1,
        "endLine": last,
        "endColumn": evidence.end_column,
    }
    location = {"artifactLocation": {"uri": _uri(group.path)}, "region": region}
    return {
        "ruleId": RULE_ID,
        "ruleIndex": 0,
        "level": "warning",
        "message": _message(finding_message(group, evidence, report.rates)),
        "locations": [{"physicalLocation": location}],
        "partialFingerprints": {"codeauditGroup/v1": fingerprint},
        "properties": {
            "score": group.score,
            "repository": change.repository,
            "commit": change.commit,
            **({"curvature": asdict(group.curvature)} if group.curvature else {}),
        },
    }


def _invocation(report: Report, left_out: int) -> dict[str, Any]:
    errors = failures(report)
    notes = [("error", error) for error in errors]
    if left_out:
        omitted = count(left_out, "weaker finding")
        notes.append(("warning", f"{omitted} left out: GitHub keeps {MAX_RESULTS:,} results."))
    notes += [("note", notice) for notice in (*notices(report), *curvature_lines(report))]
    skipped = dict.fromkeys(file for change in report.changes for file in change.skipped)
    notes += [("note", f"Skipped {file.path}: {file.reason}.") for file in skipped]
    if (more := len(notes) - _MAX_NOTIFICATIONS) > 0:
        notes[_MAX_NOTIFICATIONS:] = [("note", f"{count(more, 'further note')} left out.")]
    return {
        "executionSuccessful": not errors,
        "toolExecutionNotifications": [
            {"level": level, "message": _message(text)} for level, text in notes
        ],
    }
