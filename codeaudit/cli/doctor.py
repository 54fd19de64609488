"""`codeaudit doctor`."""

import sys
from collections.abc import Sequence

import click

from codeaudit.cli.failure import POLICY_FAILS
from codeaudit.cli.hook_run import hook_options
from codeaudit.cli.output import text_output
from codeaudit.config.schema import Request
from codeaudit.core.errors import CodeauditError
from codeaudit.integrations.hooks import Server

_COLOURS = {"ok": "green", "note": "yellow", "problem": "red"}


@click.command()
def doctor() -> None:
    """Tell whether the gate is really on.

    It lists the hooks and CI jobs that would run, with their policy and target, and says what to
    do about each problem. It exits with 1 if a gate that is configured would not run.

    \b
    Examples:
      codeaudit doctor
      codeaudit -C /srv/project.git doctor
    """
    from codeaudit.git.repository import Repository
    from codeaudit.integrations.doctor import Doctor, State
    from codeaudit.report.wording import printable, without_workflow_commands

    checks = Doctor(Repository(), _parse_options).examine()
    width = max(len(check.subject) for check in checks)
    for check in checks:
        state = click.style(f"{check.state:<7}", _COLOURS[check.state])
        lines = [f"{state}  {check.subject:<{width}}  {printable(check.finding)}"]
        if check.remedy:
            lines.append(f"{'':<{width + 9}}  To do: {printable(check.remedy)}")
        click.echo(without_workflow_commands("\n".join(lines)), text_output())
    gates = ", ".join(dict.fromkeys(check.subject for check in checks if check.is_gate))
    if any(check.state is State.PROBLEM for check in checks):
        click.echo("\nA gate is configured, but does not hold.")
        sys.exit(POLICY_FAILS)
    click.echo(f"\nThe gate is on: {gates}." if gates else "\nNo gate is configured here.")


@click.command(add_help_option=False)
@click.argument("arguments", nargs=-1)
@hook_options
def _hook_call(request: Request, server: Server, **_: object) -> tuple[Request, Server]:
    return request, server


def _parse_options(options: Sequence[str]) -> tuple[Request, Server]:
    try:
        parsed: tuple[Request, Server] = _hook_call(list(options), standalone_mode=False)
    except click.ClickException as error:
        raise CodeauditError(error.format_message()) from error
    return parsed
