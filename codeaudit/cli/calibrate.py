"""`codeaudit calibrate`."""

from datetime import datetime

import click

from codeaudit.cli.options import scoring_options
from codeaudit.cli.output import progress_bar
from codeaudit.config.schema import Request, Settings
from codeaudit.plumbing.files import replacing


@click.command()
@click.option(
    "--before",
    type=click.DateTime(["%Y-%m", "%Y-%m-%d"]),
    default="2025-01",
    show_default=True,
    metavar="DATE",
    help="Take the undeclared commits before this month or day for people's.",
)
@click.option(
    "--allow-lower",
    is_flag=True,
    help="Let the bar go below the standard one, or the one in force, to find more.",
)
@scoring_options
def calibrate(before: datetime, allow_lower: bool, settings: Settings) -> None:
    """Fit the thresholds for changes to this repository's own history.

    Writes .codeaudit-calibration.json. Commit it, and every scan, hook and Action uses it.

    \b
    Examples:
      codeaudit calibrate
      codeaudit calibrate --before 2026-06 --allow-lower
    """
    from codeaudit.config.setup import checkout, own_setup
    from codeaudit.detection.calibration import CALIBRATION_FILE, encode_calibration
    from codeaudit.engine.calibrate import calibrate as fit
    from codeaudit.git.repository import Repository

    repository = Repository()
    if not repository.has_work_tree:
        raise click.UsageError("calibrate writes a file to commit, so it needs a work tree")
    setup = own_setup(checkout(repository), Request(settings), calibrated=False)
    calibration, trial = fit(repository, setup, before.date(), progress_bar, allow_lower)
    with replacing(repository.root / CALIBRATION_FILE, follow_link=False) as stream:
        stream.write(encode_calibration(calibration))
    click.echo(f"Fitted to {calibration.commits:,} commits from before {calibration.before}.")
    tables = (
        ("False alarms on them, each held back in turn", trial.fitted),
        ("Findings on {:,} later commits, some of which an AI may have written", trial.later),
        ("Found among {:,} commits that declare an AI", trial.declared),
    )
    for title, alarms in tables:
        if alarms.commits:
            click.echo(f"{title.format(alarms.commits)}:")
            for name, number in (("before", alarms.before), ("after", alarms.after)):
                click.echo(f"  {name:8}{number / alarms.commits:.1%} ({number})")
    if shift := round(trial.threshold_change, 2):
        effect = "lower, so more is found" if shift < 0 else "higher, so less is flagged"
        click.echo(f"The bar is {effect} ({shift:+.2f} in log-odds).")
    else:
        click.echo("The bar stays at the standard one, which this history does not need raised.")
    if trial.later.after > trial.later.commits * setup.settings.false_alarm_rate:
        click.echo("If you know that people wrote the later commits, name a later --before.")
    click.echo(f"Wrote {CALIBRATION_FILE}: commit it.")
