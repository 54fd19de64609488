"""`codeaudit hook install` and `uninstall`."""

import sys
from collections.abc import Iterator
from pathlib import Path

import click
from click.core import ParameterSource

from codeaudit.cli.hook_run import hook_options, run
from codeaudit.cli.options import Sectioned
from codeaudit.config.schema import Request
from codeaudit.core.errors import CodeauditError
from codeaudit.integrations.hooks import HOOK_TYPES

_type_argument = click.argument("hook_type", metavar="TYPE", type=click.Choice(HOOK_TYPES))


@click.group(commands=[run])
def hook() -> None:
    """Check commits and pushes as git makes or receives them.

    TYPE is pre-commit, commit-msg, pre-push or pre-receive; or prepare-commit-msg, which adds the
    trailer that declares an agent when one runs the commit.

    \b
    Examples:
      codeaudit hook install pre-commit
      codeaudit -C project.git hook install pre-receive --fail-on undeclared
    """


@hook.command(cls=Sectioned)
@_type_argument
@hook_options
def install(hook_type: str, request: Request, **_: object) -> None:
    """Install a hook that runs with these options. An existing hook is kept, and runs first.

    \b
    Example:
      codeaudit hook install pre-push --fail-on undeclared
    """
    from codeaudit.config.setup import checkout, own_setup
    from codeaudit.git.repository import Repository
    from codeaudit.integrations.hooks.install import install_hook
    from codeaudit.integrations.hooks.places import takes_push_options

    repository = Repository()
    setup = own_setup(checkout(repository), request)
    setup.detector.try_out()
    options = list(_given_options(click.get_current_context()))
    for line in install_hook(repository, hook_type, program(), options, setup.settings.enforces):
        click.echo(line)
    overrules = any(option.startswith(("--allow-overrule", "--maintainer")) for option in options)
    if overrules and not takes_push_options(repository):
        click.echo("Overruling needs push options: git config receive.advertisePushOptions true")


@hook.command()
@_type_argument
def uninstall(hook_type: str) -> None:
    """Remove a hook, and restore the one that was there.

    \b
    Example:
      codeaudit hook uninstall pre-push
    """
    from codeaudit.git.repository import Repository
    from codeaudit.integrations.hooks.install import uninstall_hook

    removed = uninstall_hook(Repository(), hook_type)
    for path in removed:
        click.echo(f"Removed codeaudit from {path}.")
    if not removed:
        click.echo(f"Nothing to remove: codeaudit is no {hook_type} hook here.")


def _given_options(context: click.Context) -> Iterator[str]:
    """As the user gave them, with the paths of inputs made absolute."""
    for option in context.command.params:
        given = context.get_parameter_source(option.name or "") is ParameterSource.COMMANDLINE
        if not given or not isinstance(option, click.Option):
            continue
        value, flag = context.params[option.name or ""], max(option.opts, key=len)
        for item in value if option.multiple else [value]:
            parts = item if isinstance(item, tuple) else (item,)
            yield flag if option.is_flag else "=".join([flag, *map(str, parts)])


def program() -> Path:
    """Git may run a hook with another PATH: from an editor, or as the server's user."""
    import sysconfig

    for name in (Path(sys.argv[0]), Path(sysconfig.get_path("scripts")) / "codeaudit"):
        # On Windows, pip's launcher takes the suffix off its own name.
        for candidate in (name, name.with_name(f"{name.name}.exe")):
            if candidate.stem.endswith("codeaudit") and candidate.is_file():
                return candidate.absolute()
    raise CodeauditError("cannot find the codeaudit command: run it by its own name, not with -m")
