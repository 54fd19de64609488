"""The terminal page of `codeaudit explain`."""

from collections.abc import Iterator
from typing import TextIO

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from codeaudit.core.findings import (
    NO_PROOF,
)
from codeaudit.core.results import (
    Explanation,
)
from codeaudit.plumbing.phrases import line_ranges, strength
from codeaudit.report.console import write_page
from codeaudit.report.wording import (
    printable,
    shown_code,
)

# The block shades a line where there is no colour.
_BLOCKS = " ░▒▓█"
_WEIGHT_A_BLOCK = 0.25


def write(explanation: Explanation, stream: TextIO) -> None:
    write_page(lambda console: _page(explanation, console.width), stream)


def _page(explanation: Explanation, width: int) -> Iterator[RenderableType]:
    group = explanation.group
    place = f"{group.path}, lines {line_ranges(group.ranges)}"
    state = "flagged" if group.flagged else "not flagged"
    yield Text(printable(f"{place}: {state}."), "bold")
    yield Text(printable(f"Judged as part of {explanation.context}."), "dim")
    if sentence := strength(explanation.rarity, explanation.tipped_by):
        yield Text(sentence)
    yield from (Text(printable(reason), "italic") for reason in explanation.reasons)
    yield Text("\nWeights are log-odds: above zero, more like AI-written code.\n", "dim")

    code = shown_code(text for _, text, _ in explanation.lines)
    for (number, _, weight), text in zip(explanation.lines, code.split("\n"), strict=True):
        shade = min(int(abs(weight) / _WEIGHT_A_BLOCK + 0.5), len(_BLOCKS) - 1)
        style = _style(weight) if shade else ""
        gutter = (f"{weight:+.2f} {_BLOCKS[shade]} ", style or "dim")
        row = Text.assemble((f"{number:>6} ", "dim"), gutter, (text, style if shade > 1 else ""))
        row.truncate(width, overflow="ellipsis")
        yield row

    yield from _section("What adds up to the score", explanation.parts)
    yield from _section("Raised it most", explanation.raising)
    yield from _section("Lowered it most", explanation.lowering)
    yield Text(f"\n{NO_PROOF}", "dim")


def _style(weight: float) -> str:
    return "yellow" if weight > 0 else "cyan"


def _section(title: str, rows: list[tuple[float, str, str]]) -> Iterator[RenderableType]:
    yield Text(f"\n{title}", "bold")
    table = Table.grid(padding=(0, 2))
    for weight, words, where in rows:
        table.add_row(
            Text(f"  {weight:+.2f}", _style(weight)), Text(printable(words)), Text(where, "dim")
        )
    yield table
