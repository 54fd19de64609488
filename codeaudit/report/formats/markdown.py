"""The report for a job summary or a comment."""

import re
from collections.abc import Iterable, Iterator
from typing import TextIO

from codeaudit.core.findings import (
    NO_PROOF,
)
from codeaudit.core.results import (
    Report,
    Scope,
)
from codeaudit.plumbing.phrases import count, line_ranges, origin_of, sentences, strength
from codeaudit.report import handover, wording
from codeaudit.report.overview import Placed, place, placed_findings
from codeaudit.report.tables import Table, tables

_FINDINGS = 30
_EXCERPTS = 5
# A comment holds 65,536 characters.
_MAX_LENGTH = 60_000
_MAX_TEXT = 1_500
_MARKUP = re.compile(r"[\\`*_\[\]<>&|~$!#]")
# Mentions, references, emoji and bare links outlast a backslash, but not a zero-width space.
_AUTOLINK = re.compile(r"[@#]|:(?=\S)|www(?=\.)|GH(?=-\d)", re.IGNORECASE)


def write(report: Report, stream: TextIO) -> None:
    # However long the report grows, it ends by saying what it is.
    about = ["#### About this report", "\n".join(_within(_facts(report), _MAX_LENGTH // 2))]
    for block in [*_within(_blocks(report), _MAX_LENGTH - sum(map(len, about))), *about]:
        stream.write(f"{wording.without_workflow_commands(block)}\n\n")


def _within(blocks: Iterable[str], room: int) -> Iterator[str]:
    for block in blocks:
        if (room := room - len(block) - 2) < 0:
            yield "The rest is left out; `--format json` has it all."
            return
        yield block


def _facts(report: Report) -> Iterator[str]:
    # The list of repositories may be too long to be shown whole, so it comes last.
    for title, texts in sorted(handover.facts(report).items(), key=lambda own: len(own[1]) > 2):
        if len(texts) == 1:
            yield f"- **{title}:** {as_text(texts[0])}"
        else:
            yield f"- **{title}:**"
            yield from (f"  - {as_text(text)}" for text in texts)


def _blocks(report: Report) -> Iterator[str]:
    yield "### codeaudit"
    yield f"**{as_text(wording.headline(report))}**"
    yield f"Scanned {as_text(wording.subject(report))}."
    yield from (f"> {as_text(line)}" for line in wording.failures(report))
    yield from (f"> {as_text(line)}" for line in wording.rejection(report))
    yield from (f"- {as_text(line)}" for line in wording.notices(report))
    yield from map(_table, tables(report))
    findings = [own for own in placed_findings(report) if own.finding.group]
    if findings:
        yield "#### Findings"
        yield NO_PROOF
    for rank, finding in enumerate(findings[:_FINDINGS]):
        yield from _finding(finding, report, with_excerpt=rank < _EXCERPTS)
    if (more := len(findings) - _FINDINGS) > 0:
        yield f"{count(more, 'weaker finding')} not shown."
    if skipped := wording.skipped_lines(report):
        yield "#### Skipped"
        yield "\n".join(f"- {as_text(line)}" for line in skipped)


def _table(table: Table) -> str:
    rule = ["---", *["---:" if table.is_numeric else "---"] * (len(table.header) - 1)]
    rows = [table.header, rule, *(list(map(as_text, row)) for row in table.rows)]
    more = f"\n\n{table.left_out:,} more not shown." if table.left_out else ""
    return "\n".join(f"| {' | '.join(row)} |" for row in rows) + more


def _finding(placed: Placed, report: Report, with_excerpt: bool) -> Iterator[str]:
    change, finding, path, _ = placed
    group, evidence = finding.group, finding.evidence
    assert group and evidence
    commit = remark = ""
    if report.scope is Scope.COMMITS:
        commit = f" in {(change.commit or '')[:12]}"
        remark = strength(change.rarity, change.tipped_by)
    elif report.scope is Scope.TREES:
        remark = sentences(origin_of(group), strength(group.rarity, group.tipped_by))
    lines = f"lines {line_ranges(group.ranges)}{commit}."
    yield sentences(f"**{as_text(place(report, change, path))}**,", lines, remark)
    if evidence.reasons:
        yield "\n".join(f"- {as_text(reason)}" for reason in evidence.reasons)
    if with_excerpt and evidence.excerpt:
        code = wording.shown_code(evidence.excerpt)
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
        yield f"{fence}{group.language}\n{code}\n{fence}"


def as_text(text: str) -> str:
    """Escape a text so that it can neither format, link nor mention."""
    escaped = _MARKUP.sub(r"\\\g<0>", wording.printable(text)[:_MAX_TEXT])
    return _AUTOLINK.sub(r"\g<0>&#8203;", escaped)
