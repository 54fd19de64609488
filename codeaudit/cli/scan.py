"""`codeaudit scan`."""

from typing import BinaryIO

import click
from msgspec.structs import replace

from codeaudit.cli.options import Sectioned, output_options, rule_options
from codeaudit.cli.output import Outputs, emit, progress_bar
from codeaudit.config.schema import Request


class _WithPaths(Sectioned):
    """Click drops `--`, and with it the difference between a revision and a path."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        split = args.index("--") if "--" in args else len(args)
        remaining = super().parse_args(ctx, args[:split])
        ctx.params["paths"] = tuple(args[split + 1 :])
        return remaining

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- PATH...]"]


@click.command(cls=_WithPaths)
@click.argument("revisions", metavar="[RANGE]", required=False)
@click.option("--staged", is_flag=True, help="Scan what is staged for the next commit.")
@click.option(
    "--description",
    type=click.File("rb"),
    metavar="FILE",
    help="The text of the pull or merge request; - reads standard input.",
)
@output_options
@rule_options
def scan(
    revisions: str | None,
    staged: bool,
    description: BinaryIO | None,
    paths: tuple[str, ...],
    request: Request,
    outputs: Outputs,
) -> None:
    """Judge what a change adds, as one change.

    A..B and A...B cover what B adds since the merge base, and one commit covers that commit.
    Without RANGE: this branch and its uncommitted work against the default branch, or else the
    last commit.

    \b
    Examples:
      codeaudit scan
      codeaudit scan origin/main..HEAD --output sarif=codeaudit.sarif
      codeaudit scan origin/main..HEAD --fail-on undeclared
      codeaudit scan --staged -- src/
    """
    if staged and revisions is not None:
        raise click.UsageError("give RANGE or --staged, not both")
    from codeaudit.engine.scan import scan as run
    from codeaudit.plumbing.text import decode

    if description:
        request = replace(request, description=decode(description.read()))
    emit(
        run(".", revisions, staged=staged, paths=paths, request=request, progress=progress_bar),
        outputs,
    )
