"""`codeaudit declare`."""

import click


@click.command()
@click.argument("revisions", metavar="[RANGE|COMMIT]...", nargs=-1)
@click.option(
    "--agent",
    metavar="NAME",
    required=True,
    help="The tool, and if you like its model, as TOOL:MODEL.",
)
@click.option("--message", "-m", metavar="SUBJECT", default="", help="The new commit's subject.")
@click.option("--signoff", "-s", is_flag=True, help="Add your Signed-off-by to the new commit.")
def declare(revisions: tuple[str, ...], agent: str, message: str, signoff: bool) -> None:
    """Declare that an AI helped to write commits that are already made.

    This adds one empty commit that names them, and rewrites nothing. Without an argument it covers
    the commits of this branch that the default branch lacks.

    \b
    Examples:
      codeaudit declare --agent 'Claude Code'
      codeaudit declare HEAD~2.. --agent Codex:gpt-5
    """
    from codeaudit.engine.declare import declare_commits
    from codeaudit.git.repository import Repository
    from codeaudit.plumbing.phrases import count
    from codeaudit.report.wording import printable

    if not agent.strip():
        raise click.BadParameter("it must not be empty", param_hint="--agent")
    trailer, spans = declare_commits(Repository(), revisions, agent, message, signoff)
    if not spans:
        click.echo(printable(f"Nothing to do: these commits already have '{trailer}'."))
        return
    click.echo(
        printable(f"A new, empty commit declares '{trailer}' for {count(len(spans), 'commit')}:")
    )
    for span in spans:
        click.echo(printable(f"  {str(span.commit)[:12]} {span.subject}"))
    click.echo("Push as usual.")
