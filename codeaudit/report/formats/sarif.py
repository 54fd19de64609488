"""SARIF 2.1.0, within the limits of GitHub code scanning."""

import json
import re
from typing import Any, TextIO
from urllib.parse import quote

from msgspec.structs import asdict

from codeaudit import __version__
from codeaudit.core.findings import (
    Rule,
)
from codeaudit.core.results import (
    Report,
)
from codeaudit.plumbing.phrases import count
from codeaudit.plumbing.sequences import unique
from codeaudit.report.curvature import curvature_lines
from codeaudit.report.overview import Placed, placed_findings
from codeaudit.report.wording import (
    failures,
    finding_message,
    notices,
    printable,
)

# GitHub keeps this many results of a run.
MAX_RESULTS = 5_000
_MAX_NOTIFICATIONS = 1_000
_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)


def write(report: Report, stream: TextIO) -> None:
    findings = placed_findings(report)
    rules = unique(own.finding.rule for own in findings)
    run = {
        "tool": {
            "driver": {
                "name": "codeaudit",
                "semanticVersion": __version__,
                "rules": list(map(_rule, rules)),
            }
        },
        # A later upload closes the alerts of its own category only.
        "automationDetails": {"id": f"codeaudit/{report.scope.value}/"},
        "columnKind": "unicodeCodePoints",
        "invocations": [_invocation(report, len(findings[MAX_RESULTS:]))],
        "results": [_result(finding, rules) for finding in findings[:MAX_RESULTS]],
        "properties": {"model": report.model},
    }
    stream.write(json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}) + "\n")


def _rule(rule: Rule) -> dict[str, Any]:
    return {
        "id": rule.id,
        "name": rule.id.title().replace("-", ""),
        "shortDescription": {"text": rule.title},
        "fullDescription": {"text": rule.description},
        "help": {"text": rule.help},
        "defaultConfiguration": {"level": "warning"},
        "properties": {"tags": ["provenance"]},
    }


def _uri(path: str) -> str:
    return quote(path, errors="surrogateescape")


def _message(text: str) -> dict[str, str]:
    """In a SARIF message, brackets make a link and braces a placeholder."""
    escaped = re.sub(r"[\\\[\]]", r"\\\g<0>", printable(text))
    return {"text": re.sub(r"[{}]", r"\g<0>\g<0>", escaped)}


def _result(placed: Placed, rules: list[Rule]) -> dict[str, Any]:
    change, finding, path, fingerprint = placed
    (first, last), group = finding.region, finding.group
    # A pull request shows a result only if its whole region lies in the diff.
    region = {
        "startLine": first,
        "startColumn": 1,
        "endLine": last,
        "endColumn": finding.evidence.end_column if finding.evidence else 1,
    }
    location = {"artifactLocation": {"uri": _uri(path)}, "region": region}
    return {
        "ruleId": finding.rule.id,
        "ruleIndex": rules.index(finding.rule),
        "level": "warning",
        "message": _message(finding_message(finding)),
        "locations": [{"physicalLocation": location}],
        "partialFingerprints": {"codeauditGroup/v1": fingerprint},
        "properties": {
            "score": group and group.score,
            "repository": change.repository,
            "commit": change.commit,
            **({"curvature": asdict(group.curvature)} if group and group.curvature else {}),
        },
    }


def _invocation(report: Report, left_out: int) -> dict[str, Any]:
    errors = failures(report)
    notes = [("error", error) for error in errors]
    placeless = (finding for finding in report.violations if not finding.path)
    notes += [("warning", finding.message) for finding in placeless]
    if left_out:
        omitted = count(left_out, "weaker finding")
        notes.append(("warning", f"{omitted} left out: GitHub keeps {MAX_RESULTS:,} results."))
    notes += [("note", notice) for notice in (*notices(report), *curvature_lines(report))]
    skipped = {(f.path, f.reason): f for change in report.changes for f in change.skipped}.values()
    notes += [("note", f"Skipped {f.path}: {f.reason}.") for f in skipped if f.is_source]
    if others := sum(not file.is_source for file in skipped):
        notes.append(("note", f"Skipped as not source code: {count(others, 'file')}."))
    if (more := len(notes) - _MAX_NOTIFICATIONS) > 0:
        notes[_MAX_NOTIFICATIONS:] = [("note", f"{count(more, 'further note')} left out.")]
    return {
        "executionSuccessful": not errors,
        "toolExecutionNotifications": [
            {"level": level, "message": _message(text)} for level, text in notes
        ],
    }
