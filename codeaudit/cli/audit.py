"""`codeaudit audit`."""

from pathlib import Path
from typing import BinaryIO

import click
from msgspec.structs import replace

from codeaudit.cli.options import Sectioned, output_options, rule_options
from codeaudit.cli.output import Outputs, emit, progress_bar
from codeaudit.config.schema import Request
from codeaudit.core.errors import needs_extra

_MONTHS_ON_A_PAGE = 24


@click.command(cls=Sectioned)
@click.argument("locations", metavar="[PATH | URL]...", nargs=-1, type=click.Path(readable=False))
@click.option(
    "--list",
    "listing",
    type=click.File("rb"),
    metavar="FILE",
    help="Also audit the paths and URLs in FILE, one a line; - for standard input.",
)
@click.option("--rev", metavar="REV", help="The revision to audit.  [default: HEAD]")
@click.option(
    "--baseline",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Report only the findings that are new since this accepted audit.",
)
@click.option(
    "--save-baseline",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Accept today's findings, for later use with --baseline.",
)
@click.option(
    "--trend",
    type=click.IntRange(min=0),
    metavar="MONTHS",
    help=f"Also scan this much history.  [default: {_MONTHS_ON_A_PAGE} for html, else 0]",
)
@click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at ADDRESS.")
@output_options
@rule_options
def audit(
    locations: tuple[str, ...],
    listing: BinaryIO | None,
    rev: str | None,
    baseline: Path | None,
    save_baseline: Path | None,
    trend: int | None,
    scheduler: str | None,
    request: Request,
    outputs: Outputs,
) -> None:
    """Measure how much of whole trees is AI-written, and where.

    Takes repositories, bare ones, plain directories and URLs; by default, the current directory.

    \b
    Examples:
      codeaudit audit --output html=audit.html
      codeaudit audit --baseline accepted.json --fail-on undeclared
      codeaudit audit --list repositories.txt --format csv
    """
    from codeaudit.audit.fleet import AuditOptions, run_audit
    from codeaudit.audit.targets import read_list

    if scheduler:
        with needs_extra("cluster"):
            import distributed  # noqa: F401
    as_page = outputs.includes("html")
    if trend is None:
        trend = _MONTHS_ON_A_PAGE if as_page else 0
    targets = [*locations, *(read_list(listing.read()) if listing else ())] or ["."]
    options = AuditOptions(rev, baseline, save_baseline, trend, as_page, scheduler)
    request = replace(request, with_reasons=not outputs.are_summaries)
    emit(run_audit(targets, request, options, progress_bar), outputs)
