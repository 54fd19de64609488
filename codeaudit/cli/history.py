"""`codeaudit history`."""

import sys

import click

from codeaudit.cli.curvature_options import with_curvature
from codeaudit.cli.options import output_options, rule_options
from codeaudit.cli.output import Outputs, emit, progress_bar
from codeaudit.config.settings import Request


@click.command()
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
    from codeaudit.engine.history import history_rules, scan_history
    from codeaudit.git.repository import Repository
    from codeaudit.git.revisions import list_commits, resolve_all
    from codeaudit.plumbing.text import decode, split_lines

    repository = Repository()
    if stdin:
        names = map(str.strip, split_lines(decode(sys.stdin.buffer.read())))
        commits = resolve_all(repository, filter(None, names))
    else:
        commits = list_commits(repository, "HEAD" if revisions is None else revisions)
    rules = history_rules(repository, request, revisions)
    report = scan_history(repository, commits, rules, progress_bar)
    emit(with_curvature(report, request.settings), outputs)
