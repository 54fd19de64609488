"""The report for people: the verdict, then the findings, then what was skipped."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TextIO

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.text import Text

from codeaudit.core.findings import (
    NO_PROOF,
    Evidence,
    Group,
)
from codeaudit.core.results import (
    ChangeResult,
    Report,
    Scope,
    Verdict,
)
from codeaudit.plumbing.phrases import count, line_ranges, strength
from codeaudit.plumbing.sequences import group_by
from codeaudit.report.console import write_page
from codeaudit.report.tables import Table, curvature_tables, tables
from codeaudit.report.wording import (
    failures,
    headline,
    notices,
    printable,
    shown_code,
    skipped_lines,
    subject,
)

_EXCERPTS = 5
_FINDINGS = 100
_STYLES = {
    None: "bold red",
    Verdict.LIKELY_AI: "bold yellow",
    Verdict.DECLARED: "bold cyan",
    Verdict.TOO_SMALL: "bold",
    Verdict.NO_SIGNAL: "bold green",
}


def write(report: Report, stream: TextIO) -> None:
    write_page(lambda console: _page(report, console), stream)


def _page(report: Report, console: Console) -> Iterator[RenderableType]:
    verdicts = {change.verdict for change in report.changes}
    style = next((style for verdict, style in _STYLES.items() if verdict in verdicts), "bold")
    yield _plain(headline(report), style)
    if report.scope is Scope.COMMITS:
        yield from _history(report.changes)
        yield from _tables(tables(report))
    elif report.scope is Scope.TREES:
        yield _plain(f"Audited {subject(report)}.", "dim")
        yield from (_plain(line, "red") for line in failures(report))
        yield from _tables(tables(report))
    else:
        yield from _change(report.changes[0], console)
        yield from _tables(curvature_tables(report))
    if lines := notices(report):
        yield Text("\n") + Text("\n").join(map(_plain, lines))
    if skipped := {file.path for change in report.changes for file in change.skipped}:
        yield Text(f"\nSkipped {count(len(skipped), 'file')}", "bold")
    yield from (_indented(_plain(line, "dim")) for line in skipped_lines(report))
    if Verdict.LIKELY_AI in verdicts:
        yield Text(f"\n{NO_PROOF}", "dim")


def _plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style, overflow="fold")


def _indented(text: Text, columns: int = 2) -> Padding:
    return Padding(text, (0, 0, 0, columns), expand=False)


def _tables(listed: list[Table]) -> Iterator[RenderableType]:
    for (first, *others), rows, left_out, is_numeric in listed:
        from rich.table import Column
        from rich.table import Table as Grid

        yield Text()
        if is_numeric:
            columns = (Column(name, justify="right") for name in others)
            table = Grid(Column(first, overflow="fold"), *columns, box=None, pad_edge=False)
            for row in rows:
                table.add_row(*map(_plain, row))
            yield table
        else:
            # A path on a line of its own stays whole, to be copied or clicked.
            yield Text(first, "bold")
            for name, *cells in rows:
                yield _indented(_plain(name))
                facts = (f"{k.lower()} {v}" for k, v in zip(others, cells, strict=True) if v)
                yield _indented(_plain("; ".join(facts), "dim"), 4)
        if left_out:
            yield Text(f"{left_out:,} more; --format html or json lists them all.", "dim")


def _change(change: ChangeResult, console: Console) -> Iterator[RenderableType]:
    title = f" ({change.subject})" if change.subject else ""
    files = count(len({group.path for group in change.groups}), "file")
    yield _plain(f"Scanned {change.description}{title}: {files} scored.", "dim")

    found = ((f.group, f.evidence) for f in change.findings if f.group and f.evidence)
    strongest = sorted(found, key=lambda finding: -finding[0].score)
    with_excerpt = {id(group) for group, _ in strongest[:_EXCERPTS]}
    path = None
    for group, evidence in sorted(strongest[:_FINDINGS], key=lambda f: (f[0].path, f[0].ranges)):
        if group.path != path:
            path = group.path
            yield Text("\n") + _plain(path, "bold")
        yield _indented(Text(f"lines {line_ranges(group.ranges)}", "yellow"))
        yield from (_indented(_plain(reason, "italic"), 4) for reason in evidence.reasons)
        if id(group) in with_excerpt:
            yield from _excerpt(group, evidence, console)
    if (more := len(strongest) - _FINDINGS) > 0:
        yield Text(f"\n{count(more, 'weaker finding')} not shown; --format json lists them all.")


def _excerpt(group: Group, evidence: Evidence, console: Console) -> Iterator[Text]:
    code = Text(shown_code(evidence.excerpt))
    if console.is_terminal and not console.no_color:
        from rich.syntax import Syntax

        code = Syntax("", group.language, theme="ansi_dark").highlight(code.plain)
    numbers = range(evidence.region[0], evidence.region[0] + len(evidence.excerpt))
    for number, line in zip(numbers, code.split(allow_blank=True), strict=False):
        row = Text.assemble((f"{number:>8} │ ", "dim"), line)
        row.truncate(console.width, overflow="ellipsis")
        yield row


def _history(changes: Sequence[ChangeResult]) -> Iterator[RenderableType]:
    tally = Counter(change.verdict or "failed" for change in changes)
    yield Text(", ".join(f"{number:,} {name}" for name, number in tally.most_common()), "dim")
    listed = [change for change in changes if change.verdict in (None, Verdict.LIKELY_AI)]
    for change in listed[:_FINDINGS]:
        commit = Text(f"\n{(change.commit or '')[:12]} ", _STYLES[change.verdict])
        yield Text.assemble(commit, _plain(change.error or change.subject))
        if sentence := strength(change.rarity, change.tipped_by):
            yield _indented(_plain(sentence, "dim"))
        found = (finding.group for finding in change.findings if finding.group)
        for path, groups in group_by(found, lambda group: group.path).items():
            ranges = line_ranges(span for group in groups for span in group.ranges)
            yield _indented(Text.assemble(_plain(path), (f"  lines {ranges}", "dim")))
    if (more := len(listed) - _FINDINGS) > 0:
        yield Text(f"\n{count(more, 'older commit')} not shown; --format json lists them all.")
