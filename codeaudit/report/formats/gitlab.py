"""GitLab's Code Quality report."""

import json
from typing import TextIO

from codeaudit.core.results import Report
from codeaudit.report.findings import RULE_ID, list_findings
from codeaudit.report.wording import finding_message, printable


def write(report: Report, stream: TextIO) -> None:
    entries = [
        {
            "description": printable(finding_message(group, evidence, report.rates)),
            "check_name": RULE_ID,
            "fingerprint": fingerprint,
            "severity": "minor",
            "location": {
                "path": group.path,
                "lines": {"begin": evidence.region[0], "end": evidence.region[1]},
            },
        }
        for _, group, evidence, fingerprint in list_findings(report)
    ]
    stream.write(json.dumps(entries) + "\n")
