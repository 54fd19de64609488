"""`codeaudit history`."""

import sys

import click
from msgspec.structs import replace

from codeaudit.cli.options import Sectioned, output_options, rule_options
from codeaudit.cli.output import Outputs, emit, progress_bar
from codeaudit.config.schema import Request


@click.command(cls=Sectioned)
@click.argument("revisions", metavar="[RANGE]", required=False)
@click.option("--stdin", is_flag=True, help="Judge exactly the commits read, one a line.")
@output_options
@rule_options
def history(revisions: str | None, stdin: bool, request: Request, outputs: Outputs) -> None:
    """Judge commits one by one: by default, all of HEAD.

    A merge adds only the lines that none of its parents has.

    \b
    Examples:
      codeaudit history v1.0..HEAD
      git rev-list --since=1.month HEAD | codeaudit history --stdin --format json
    """
    if stdin and revisions is not None:
        raise click.UsageError("give RANGE or --stdin, not both")
    from codeaudit.engine.scan import scan_history
    from codeaudit.plumbing.text import decode

    named = "HEAD" if revisions is None else revisions
    listed = map(str.strip, decode(sys.stdin.buffer.read() if stdin else b"").split("\n"))
    request = replace(request, with_reasons=not outputs.are_summaries)
    emit(
        scan_history(list(filter(None, listed)) if stdin else named, request, progress_bar), outputs
    )
