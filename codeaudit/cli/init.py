"""`codeaudit init`."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from codeaudit.cli.output import progress_bar
from codeaudit.config.ready import READY_POLICIES
from codeaudit.config.schema import Request, Settings
from codeaudit.core.errors import CodeauditError
from codeaudit.plumbing.workers import available_cores

if TYPE_CHECKING:
    from codeaudit.git.repository import Repository


@click.command()
@click.option(
    "--policy", type=click.Choice(list(READY_POLICIES)), help="Write this one, and ask nothing."
)
@click.option(
    "--declarations-only",
    is_flag=True,
    help="Fail on declarations alone, never on the code's style.",
)
@click.option(
    "--workflow", is_flag=True, help="Also write a GitHub workflow, which is safe for forks."
)
@click.option(
    "--action",
    metavar="OWNER/REPO@COMMIT",
    help="The Action for the workflow.  [default: where codeaudit was installed from]",
)
@click.option("--hooks", is_flag=True, help="Also install the hooks in this clone.")
@click.option(
    "--replay",
    "limit",
    type=click.IntRange(min=0),
    default=100,
    show_default=True,
    metavar="N",
    help="Try the policy on this many past changes.",
)
def init(
    policy: str | None,
    declarations_only: bool,
    workflow: bool,
    action: str | None,
    hooks: bool,
    limit: int,
) -> None:
    """Write a policy, and show how many past changes it would have failed.

    Without --policy it asks. It overwrites nothing: where there are settings already, it goes on
    with those.

    \b
    Examples:
      codeaudit init
      codeaudit init --policy disclose --workflow --hooks
    """
    from codeaudit.config.files import CONFIG_FILES, settings_file
    from codeaudit.config.setup import checkout, own_setup
    from codeaudit.engine.replay import replay
    from codeaudit.git.outputs import write_output
    from codeaudit.git.repository import Repository
    from codeaudit.integrations.action.workflow import ACTION_FORM
    from codeaudit.report.replay import replay_lines

    if action and not re.fullmatch(ACTION_FORM, action):
        raise click.BadParameter(f"{action!r} is not OWNER/REPO@COMMIT", param_hint="--action")
    repository = Repository()
    if not repository.has_work_tree:
        raise CodeauditError("init needs a work tree: run it in a clone, and push the settings")
    if existing := settings_file(repository.root):
        if policy or declarations_only:
            raise CodeauditError(
                f"{existing} already holds settings, and init overwrites none: edit or remove them"
            )
        _say(f"Keeping the settings in {existing}.")
    else:
        if not policy:
            policy, workflow, hooks = _ask(workflow, hooks)
        text = READY_POLICIES[policy].settings(policy, declarations_only)
        write_output(repository.root / CONFIG_FILES[0], text)
        _say(f"Wrote {CONFIG_FILES[0]}. A gate follows it once it is on the default branch.")
    request = Request(Settings(jobs=available_cores()), with_reasons=False, only_verdict=True)
    setup = own_setup(checkout(repository), request)
    if workflow or action:
        _say(*_write_workflow(repository, action))
    if hooks:
        _say(*_install_hooks(repository, setup.settings))
    if limit:
        _say(
            "",
            *replay_lines(replay(repository, setup, limit, progress_bar), setup.settings.enforces),
        )


def _ask(workflow: bool, hooks: bool) -> tuple[str, bool, bool]:
    for name, ready in READY_POLICIES.items():
        click.echo(f"  {name:<24} {ready.summary}")
    try:
        choices = click.Choice(list(READY_POLICIES))
        policy = click.prompt("Which policy", "advise", type=choices, show_choices=False)
    except click.Abort:
        raise CodeauditError(
            "no policy was chosen: answer the question, or give --policy"
        ) from None
    workflow = workflow or _confirm("Write a GitHub workflow?")
    return policy, workflow, hooks or _confirm("Install the git hooks in this clone?")


def _confirm(question: str) -> bool:
    """The end of the input means no, and Ctrl-C still stops."""
    try:
        return click.confirm(question)
    except click.Abort as stop:
        if isinstance(stop.__context__, KeyboardInterrupt):
            raise KeyboardInterrupt from None
        click.echo()
        return False


def _write_workflow(repository: "Repository", action: str | None) -> Iterator[str]:
    from codeaudit.git.outputs import write_output
    from codeaudit.integrations.action import workflow

    path = repository.root / workflow.WORKFLOW_FILE
    if path.exists() or path.is_symlink():
        yield f"Keeping the workflow in {workflow.WORKFLOW_FILE}."
        return
    action = action or workflow.installed_action()
    write_output(path, workflow.workflow_text(action or workflow.UNKNOWN_ACTION))
    yield f"Wrote {workflow.WORKFLOW_FILE}."
    if not action:
        yield f"In it, replace {workflow.UNKNOWN_ACTION} with where codeaudit is hosted."


def _install_hooks(repository: "Repository", settings: Settings) -> Iterator[str]:
    from codeaudit.cli.hook import program
    from codeaudit.integrations.hooks.install import install_hook

    # Under a ban there is nothing to disclose.
    helping = () if settings.bans_ai else ("prepare-commit-msg",)
    for name in (*helping, "commit-msg", "pre-push"):
        yield from install_hook(repository, name, program(), [], settings.enforces)


def _say(*lines: str) -> None:
    from codeaudit.report.wording import printable

    for line in lines:
        click.echo(printable(line))
