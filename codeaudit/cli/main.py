"""The `codeaudit` command.

Command modules import the pipeline inside their functions: a hook pays for every import.
"""

import importlib
import os
from pathlib import Path
from typing import Any

import click

from codeaudit import __version__
from codeaudit.cli.failure import exit_2_on_failure

_COMMANDS = (
    "init",
    "scan",
    "history",
    "audit",
    "explain",
    "declare",
    "calibrate",
    "hook",
    "doctor",
    "action",
    "train",
    "eval",
)


class _Commands(click.Group):
    """Each command is a function in the module of its name, imported when it is called for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        name = "evaluate" if cmd_name == "eval" else cmd_name
        command: click.Command = getattr(importlib.import_module(f"codeaudit.cli.{name}"), name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        with exit_2_on_failure():
            return super().invoke(ctx)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="codeaudit")
@click.option(
    "-C",
    "directory",
    metavar="DIR",
    type=click.Path(path_type=Path),
    help="Run as if started in DIR.",
)
def main(directory: Path | None) -> None:
    """Find AI-written code in git changes, above all code nobody declared.

    \b
    Examples:
      codeaudit init                   choose a policy, and see what it would do
      codeaudit scan                   this branch and its uncommitted work
      codeaudit scan main..feature     what a branch adds
      codeaudit history v1.0..         commit by commit
      codeaudit audit                  how much of the whole tree, and where
      codeaudit hook install pre-push  check before each push

    Exit codes: 0, ran and the policy holds; 1, the policy fails; 2, could not run.
    """
    if directory:
        os.chdir(directory)
