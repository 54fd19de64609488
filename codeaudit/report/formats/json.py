"""The JSON report. Outside tools depend on it: add keys, never rename them."""

import json
from collections.abc import Sequence
from typing import Any, TextIO

from msgspec.structs import asdict

from codeaudit import __version__
from codeaudit.core.findings import (
    Finding,
    Group,
    Origin,
)
from codeaudit.core.results import (
    ChangeResult,
    Report,
    Scope,
)
from codeaudit.core.shares import Lines, Summary
from codeaudit.report.overview import agents, arrivals, before_ai, months, overview, trend

SCHEMA = 1


def write(report: Report, stream: TextIO) -> None:
    document: dict[str, Any] = {
        "schema": SCHEMA,
        "tool": {"version": __version__, "model": report.model},
        "error_rates": asdict(report.rates),
        "policy": {"fail_on": report.fail_on, "holds": not report.violations},
        "notices": report.notices,
        "changes": [_change(change) for change in report.changes],
    }
    if report.scope is Scope.TREES:
        document["summary"] = _totals(report.changes)
    if report.scope is not Scope.CHANGE:
        document["trend"] = _table("month", trend(report))
    stream.write(json.dumps(document) + "\n")


def _change(change: ChangeResult) -> dict[str, Any]:
    return {
        "repository": change.repository,
        "commit": change.commit,
        "description": change.description,
        "error": change.error,
        "verdict": change.verdict,
        "score": change.score,
        "flagged": change.flagged,
        "message_score": change.message_score,
        "tipped_by_message": bool(change.tipped_by),
        "rarity": asdict(change.rarity) if change.rarity else None,
        "declarations": [asdict(declaration) for declaration in change.declarations],
        "weak_signals": [asdict(signal) for signal in change.weak_signals],
        "overruled": change.overruled,
        "violations": [
            {"kind": v.kind, "path": v.path, "detail": v.detail} for v in change.violations
        ],
        "findings": [_finding(finding) for finding in change.all_findings],
        "notices": change.notices,
        "groups": [_group(group) for group in change.groups],
        "skipped": [{"path": file.path, "reason": file.reason} for file in change.skipped],
        **({"summary": _summary(change, change.summary)} if change.summary else {}),
    }


def _finding(finding: Finding) -> dict[str, Any]:
    return {
        "rule": finding.rule.id,
        "status": finding.status,
        "path": finding.path,
        "region": finding.region if finding.group else None,
        "message": finding.message,
        "fingerprint": finding.fingerprint,
        "commits": finding.commits,
        "origin": _origin(finding.group.origin) if finding.group else None,
    }


def _origin(origin: Origin | None) -> dict[str, Any] | None:
    return asdict(origin) if origin else None


def _totals(changes: Sequence[ChangeResult]) -> dict[str, Any]:
    lines, estimate, flagged = overview(changes)
    return {
        "lines": {
            **lines._asdict(),
            "scored": lines.scored,
            "flagged": flagged,
            "before_ai": before_ai(changes),
            "without_history": sum(c.summary.without_history for c in changes if c.summary),
        },
        "declared_share": lines.share(lines.declared),
        "inferred_share": lines.share(lines.inferred),
        "flagged_share": lines.share(flagged),
        "estimate": estimate._asdict() if lines.scored else None,
        "agents": [
            {
                "agent": own.agent,
                "lines": own.lines,
                "models": [{"model": name, "lines": n} for name, n in own.models.items()],
                "months": [{"month": name, "lines": n} for name, n in own.months.items()],
            }
            for own in agents(changes)
        ],
        "months": _table("month", months(changes)),
        "arrivals": _table("arrival", {str(k): its for k, its in arrivals(changes).items()}),
    }


def _summary(change: ChangeResult, summary: Summary) -> dict[str, Any]:
    return {
        **_totals([change]),
        "files": [
            {
                "path": path,
                "language": file.language,
                "owners": file.owners,
                **file.lines._asdict(),
                "before_ai": file.before_ai,
            }
            for path, file in summary.files.items()
        ],
        "directories": _table("path", summary.directories),
        "languages": _table("language", summary.languages),
        "owners": _table("owner", summary.owners),
        "review_queue": [
            {
                "path": r.path,
                "topics": r.topics,
                "test": r.is_test,
                "lines": r.lines,
                "declared": r.declared,
                "ranges": r.ranges,
            }
            for r in summary.queue
        ],
        "declared_by": list(map(asdict, summary.agents)),
        "agent_files": list(map(asdict, summary.agent_files)),
        "trend": _table("month", summary.trend),
    }


def _table(key: str, parts: dict[str, Lines]) -> list[dict[str, Any]]:
    return [{key: name, **lines._asdict()} for name, lines in parts.items()]


def _group(group: Group) -> dict[str, Any]:
    return {
        "path": group.path,
        "language": group.language,
        "start_line": group.start_line,
        "end_line": group.end_line,
        "ranges": group.ranges,
        "lines": group.lines,
        "score": group.score,
        "flagged": group.flagged,
        "status": group.status,
        "fingerprint": group.evidence.fingerprint if group.evidence else None,
        "reasons": group.evidence.reasons if group.evidence else (),
        "curvature": asdict(group.curvature) if group.curvature else None,
        "origin": _origin(group.origin),
        "rarity": asdict(group.rarity) if group.rarity else None,
    }
