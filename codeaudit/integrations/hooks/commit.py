"""pre-commit and commit-msg: judge the commit in the making."""

import os
from pathlib import Path

from codeaudit.config.policy import FailOn
from codeaudit.config.setup import Rules
from codeaudit.core.results import Breach, Report
from codeaudit.engine.scan import scan_change
from codeaudit.git.repository import Repository, to_bytes
from codeaudit.git.revisions import Span, parse_span, staged_span
from codeaudit.plumbing.text import decode
from codeaudit.provenance.commits import read_statement

_SCISSORS = " ------------------------ >8 ------------------------\n"


def commit_span(repository: Repository, hook: str) -> Span:
    """`pre-commit run --from-ref A --to-ref B` names a range, and stages nothing."""
    sides = [os.environ.get(f"PRE_COMMIT_{side}_REF", "") for side in ("FROM", "TO")]
    if hook == "pre-commit" and all(sides):
        return parse_span(repository, "..".join(sides))
    return staged_span(repository)


def check_commit(
    repository: Repository, span: Span, rules: Rules, message_file: Path | None
) -> Report:
    if span.commit:
        return scan_change(repository, span, rules)
    message = _read_message(repository, message_file) if message_file else ""
    author = repository.text("var", "GIT_AUTHOR_IDENT")
    pending = read_statement(author, message, rules.signatures)
    report = scan_change(repository, span, rules, pending=pending)
    if not message_file:
        _await_message(report, rules)
    return report


def _read_message(repository: Repository, file: Path) -> str:
    """As git will store it: without comments, or the diff of `commit --verbose`."""
    text = decode(file.read_bytes()).partition(_SCISSORS)[0]
    return decode(repository.run("stripspace", "--strip-comments", stdin=to_bytes(text)))


def _await_message(report: Report, rules: Rules) -> None:
    """Keep only the violations that no message could cure."""
    (result,) = report.changes
    final = [
        found
        for found in result.violations
        if found.kind not in (Breach.UNDECLARED, Breach.UNSCORED)
        or rules.policy.rejects(FailOn.DECLARED, found.path)
    ]
    if final != result.violations:
        report.notices.append(
            "Not rejected here, as the message may yet declare it: only the commit-msg hook "
            "can enforce this policy."
        )
    elif result.findings and not final:
        report.notices.append("The commit's message, not written yet, may still declare this.")
    result.violations = final
