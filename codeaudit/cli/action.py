"""`codeaudit action`: the step that action.yml runs."""

import os
import secrets

import click

from codeaudit.cli.options import rule_options
from codeaudit.cli.output import conclude, show, write_files
from codeaudit.config.schema import Request

_FORWARDED = ("fail-on", "false-alarm-rate", "config", "model")
_CURVATURE = ("model", "budget", "gamma", "infiller", "masked-lines", "perturbations")


class _FromInputs(click.Command):
    """Inputs arrive in the environment, and are checked as the options of the same name."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        from codeaudit.integrations.action.inputs import read_input

        names = (*_FORWARDED, "curvature", *(f"curvature-{name}" for name in _CURVATURE))
        given = [f"--{name}={value}" for name in names if (value := read_input(name))]
        return super().parse_args(ctx, [*given, *args])


@click.command(cls=_FromInputs, hidden=True)
@rule_options
def action(request: Request) -> None:
    """Scan the event of a GitHub Actions run, and publish the result."""
    from codeaudit.integrations.action import publish
    from codeaudit.integrations.action.events import scan_event
    from codeaudit.integrations.action.inputs import Run
    from codeaudit.report.formats.github import annotation

    run = Run.from_environment(os.environ)
    report = scan_event(run, request)
    files = publish.report_files(run)
    write_files(report, files.items())
    publish.write_summary(run, report)
    publish.write_outputs(run, report, files)

    token = secrets.token_hex(16)
    click.echo(f"::stop-commands::{token}")
    try:
        show(report, "terminal")
    finally:
        click.echo(f"::{token}::")
    show(report, "github")
    for problem in publish.update_pull_request(run, report):
        click.echo(annotation("notice", problem), nl=False)
    conclude(report)
