"""The comment on a pull request: a short question first, and the evidence folded away."""

from collections.abc import Iterator
from urllib.parse import quote

from codeaudit.core.results import ChangeResult, Report
from codeaudit.plumbing.sequences import unique
from codeaudit.report import render
from codeaudit.report.formats.markdown import as_text

# With the report's own limit, this keeps the comment within GitHub's 65,536 characters.
_MAX_REMEDIES = 3


def comment_text(report: Report) -> str:
    (change,) = report.changes
    evidence = render(report, "markdown").removeprefix("### codeaudit\n\n")
    folded = f"<details>\n<summary>What codeaudit found</summary>\n\n{evidence}</details>"
    return "\n\n".join([*_lead(change), folded])


def _lead(change: ChangeResult) -> Iterator[str]:
    objections = change.violations or ([] if change.is_exempt else change.findings)
    message, url = change.guidance.message, change.guidance.url
    if any(finding.group for finding in objections):
        opening = (
            "Thank you for this pull request. Did an AI tool help to write it? An automatic check "
            "suggests so, but it can be wrong."
        )
    elif objections:
        opening = "Thank you for this pull request. Could you take a look at the point below?"
    elif change.declarations:
        opening = "Thank you for saying that an AI tool was used. Nothing more is needed."
    else:
        opening = "Thank you. This check has no open question."
    link = f" See [this project's policy on AI]({quote(url, safe=':/?#&=%+~@')})." if url else ""
    yield opening + link
    if objections and message:
        yield as_text(message)
    points = [finding.message for finding in objections if not finding.group][:1]
    points += unique(remedy for finding in objections for remedy in finding.remedies)
    if points:
        yield "\n".join(f"- {as_text(point)[:1_000]}" for point in points[:_MAX_REMEDIES])
