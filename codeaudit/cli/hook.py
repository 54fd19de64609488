"""`codeaudit hook install` and `uninstall`."""

import sys
import sysconfig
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

    TYPE is pre-commit, commit-msg, pre-push or pre-receive.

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
    from codeaudit.integrations.hooks import install as scripts

    repository = Repository()
    setup = own_setup(checkout(repository), request)
    setup.detector.try_out()
    names = [hook_type]
    if hook_type == "pre-commit" and (
        setup.settings.enforces or scripts.has_companion(scripts.hook_path(repository, hook_type))
    ):
        names.append("commit-msg")
    options = list(_given_options(click.get_current_context()))
    for name in names:
        path = scripts.hook_path(repository, name)
        scripts.install(path, _program(), options, setup.settings.enforces, name != hook_type)
        kept = ", after the hook that was there" if scripts.kept_path(path).exists() else ""
        role = "enforces the policy" if setup.settings.enforces else "gives advice"
        click.echo(f"Installed {path}: it {role}{kept}.")
    overrules = any(option.startswith(("--allow-overrule", "--maintainer")) for option in options)
    if overrules and not repository.is_enabled("receive.advertisePushOptions"):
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
    from codeaudit.integrations.hooks import install as scripts

    repository = Repository()
    path = scripts.hook_path(repository, hook_type)
    if not scripts.uninstall(path):
        click.echo(f"Nothing to remove: {path} is no codeaudit hook.")
        return
    click.echo(f"Removed codeaudit from {path}.")
    if hook_type == "pre-commit" and scripts.has_companion(path):
        scripts.uninstall(companion := path.with_name("commit-msg"))
        click.echo(f"Removed codeaudit from {companion}.")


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


def _program() -> Path:
    """Git may run a hook with another PATH: from an editor, or as the server's user."""
    for candidate in (Path(sys.argv[0]), Path(sysconfig.get_path("scripts")) / "codeaudit"):
        if candidate.stem.endswith("codeaudit") and candidate.is_file():
            return candidate.absolute()
    raise CodeauditError("cannot find the codeaudit command: run it by its own name, not with -m")
