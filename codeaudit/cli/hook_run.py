"""`codeaudit hook run`."""

import functools
import os
import sys
from typing import Any

import click
from msgspec.structs import replace

from codeaudit.cli.failure import complain
from codeaudit.cli.options import Command, Sectioned, output_options, rule_options
from codeaudit.cli.output import Outputs, conclude, progress_bar, show, text_output, write_files
from codeaudit.config.schema import Request
from codeaudit.core.errors import CodeauditError, describe_failure
from codeaudit.core.results import Report
from codeaudit.integrations.hooks import DEFAULT_BUDGET, HOOK_TYPES, Server


def hook_options(command: Command) -> Command:
    """Passes `request`, `outputs` and `server`."""

    @click.option(
        "--time-budget",
        type=click.FloatRange(min=0, max=86_400),
        default=DEFAULT_BUDGET,
        show_default=True,
        metavar="SECONDS",
        help="pre-receive: stop scoring after this long.",
    )
    @click.option(
        "--allow-unscored", is_flag=True, help="pre-receive: accept what there was no time for."
    )
    @click.option(
        "--allow-overrule",
        is_flag=True,
        help="pre-receive: let anyone push with -o codeaudit.overrule=REASON.",
    )
    @click.option(
        "--maintainer",
        multiple=True,
        metavar="USER",
        help="pre-receive: let only this user overrule. Repeatable.",
    )
    @functools.wraps(command)
    def with_server(
        time_budget: float,
        allow_unscored: bool,
        allow_overrule: bool,
        maintainer: tuple[str, ...],
        **others: Any,
    ) -> Any:
        server = Server(time_budget, allow_unscored, allow_overrule, maintainer)
        return command(server=server, **others)

    return rule_options(output_options(with_server))


@click.command(cls=Sectioned)
@click.argument("hook_type", metavar="TYPE", type=click.Choice(HOOK_TYPES))
@click.argument("arguments", metavar="[GIT'S ARGUMENTS]", nargs=-1)
@hook_options
def run(
    hook_type: str, arguments: tuple[str, ...], request: Request, outputs: Outputs, server: Server
) -> None:
    """Run as git's hook of this type. Without a policy it is advice, and never stops git.

    \b
    Example:
      codeaudit hook run pre-push --fail-on undeclared -- "$@"
    """
    from codeaudit.engine.curvature import add_curvature
    from codeaudit.integrations.hooks.running import Hook

    hook = Hook(hook_type, arguments, replace(request, only_verdict=outputs == Outputs()), server)
    # GitLab shows only such lines in its web pages.
    prefix = "GL-HOOK-ERR: " if hook_type == "pre-receive" and "GL_ID" in os.environ else ""
    try:
        if isinstance(report := hook.check(_read_input), str):
            if report:
                complain(report)
            return
        report = add_curvature(report, request.settings, progress_bar)
        write_files(report, outputs.files)
        _show(report, outputs.format)
        conclude(report, prefix)
    except Exception as error:
        if hook.enforces(error):
            raise
        complain(f"nothing was checked, and git goes on: {describe_failure(error)}")


def _read_input() -> bytes:
    """Git's input is never a terminal, but a hook manager may put one in its place."""
    if sys.stdin.isatty():
        raise CodeauditError(
            "the hook was not given git's list of refs (lefthook needs `use_stdin: true`): "
            "`codeaudit hook install` sets that up"
        )
    return sys.stdin.buffer.read()


def _show(report: Report, format_name: str) -> None:
    from codeaudit.report.brief import brief
    from codeaudit.report.wording import printable, without_workflow_commands

    if format_name != "terminal":
        show(report, format_name)
        return
    has_findings = any(change.findings for change in report.changes)
    for line in brief(report):
        if has_findings:
            click.echo(without_workflow_commands(printable(line)), text_output())
        else:
            complain(line)
