"""A report's findings as one list, for the formats that point at lines."""

import hashlib
from collections import Counter
from typing import NamedTuple

from codeaudit.core.results import ChangeResult, Evidence, Group, Report

RULE_ID = "undeclared-ai-code"


class Finding(NamedTuple):
    change: ChangeResult
    group: Group
    evidence: Evidence
    fingerprint: str
    """Of path and code, never line numbers; copies within a file are counted."""


def list_findings(report: Report) -> list[Finding]:
    """The strongest first, since every service shows only so many."""
    seen: Counter[str] = Counter()
    findings = []
    for change in report.changes:
        for group, evidence in change.findings:
            name = f"{group.path} {evidence.fingerprint}".encode(errors="surrogateescape")
            digest = hashlib.sha256(name).hexdigest()[:32]
            seen[digest] += 1
            findings.append(Finding(change, group, evidence, f"{digest}:{seen[digest]}"))
    return sorted(findings, key=lambda finding: -finding.group.score)
