"""`codeaudit explain`."""

import click

from codeaudit.cli.options import scoring_options
from codeaudit.cli.output import progress_bar, text_output
from codeaudit.config.schema import Request, Settings


@click.command()
@click.argument("place", metavar="PATH:LINE", type=click.Path(readable=False))
@click.option("--change", "revisions", metavar="RANGE", help="The change, as given to `scan`.")
@click.option("--staged", is_flag=True, help="The change is what is staged.")
@click.option("--rev", metavar="REV", help="Take the line and its group from the audit of REV.")
@click.option("--whole-file", is_flag=True, help="Judge the file on disk whole, without history.")
@scoring_options
def explain(
    place: str,
    revisions: str | None,
    staged: bool,
    rev: str | None,
    whole_file: bool,
    settings: Settings,
) -> None:
    """Show which lines, tokens and constructs moved the score of the group at a line.

    By default the group is the one that a bare `scan` sees, and for a line outside that change,
    the one that `audit` sees.

    \b
    Examples:
      codeaudit explain src/app.py:42
      codeaudit explain src/app.py:42 --change origin/main..HEAD
    """
    path, _, line = place.rpartition(":")
    if not path or not line.isdecimal():
        raise click.BadParameter(f"{place!r} is not PATH:LINE")
    if (revisions is not None) + staged + (rev is not None) + whole_file > 1:
        raise click.UsageError("give only one of --change, --staged, --rev and --whole-file")
    from codeaudit.engine.explain import explain_change, explain_file
    from codeaudit.report.explanation import write

    request, explanation = Request(settings), None
    if not whole_file and rev is None:
        explanation = explain_change(path, int(line), request, revisions, staged)
    if not whole_file and not explanation:
        from codeaudit.audit.explanation import explain_audited

        explanation = explain_audited(path, int(line), request, rev, progress_bar)
    write(explanation or explain_file(path, int(line), request), text_output())
