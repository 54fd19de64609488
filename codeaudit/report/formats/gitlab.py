"""GitLab's Code Quality report."""

import json
from typing import TextIO

from codeaudit.core.results import (
    Report,
)
from codeaudit.report.overview import placed_findings
from codeaudit.report.wording import (
    finding_message,
    printable,
)


def write(report: Report, stream: TextIO) -> None:
    entries = [
        {
            "description": printable(finding_message(finding)),
            "check_name": finding.rule.id,
            "fingerprint": fingerprint,
            "severity": "minor",
            "location": {
                "path": path,
                "lines": {"begin": finding.region[0], "end": finding.region[1]},
            },
        }
        for _, finding, path, fingerprint in placed_findings(report)
    ]
    stream.write(json.dumps(entries) + "\n")
