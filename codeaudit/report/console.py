"""Put rich's output on a stream, with untrusted text defused."""

from collections.abc import Callable, Iterable
from typing import TextIO

from rich.console import Console, RenderableType

from codeaudit.report.wording import without_workflow_commands


def write_page(page: Callable[[Console], Iterable[RenderableType]], stream: TextIO) -> None:
    console = Console(file=stream)
    with console.capture() as capture:
        for part in page(console):
            console.print(part)
    # Only once lines are wrapped is it known what starts one.
    lines = without_workflow_commands(capture.get()).splitlines()
    stream.write("".join(f"{line.rstrip()}\n" for line in lines))
